// Sums the selected samples by chain, by function, by call and by line, as `bareprof report` does.

const tallies = count => ({samples: new Float64Array(count), weights: new Float64Array(count)});
const total = numbers => numbers.reduce((sum, number) => sum + number, 0);

function sumChains(event) {
	const {slices, cells, threads, chains} = view.profile, {samples, weights} = tallies(chains.count);

	for (const {event: id, step, thread, first, end} of slices) {
		if (id !== event.id || !keepsStep(step) || !keepsThread(threads[thread]))
			continue;
		for (let i = first; i < end; i++) {
			samples[cells.chains[i]] += cells.samples[i];
			weights[cells.chains[i]] += cells.weights[i];
		}
	}
	const sums = {samples, weights, used: [], allSamples: 0, allWeight: 0};

	for (let chain = 0; chain < chains.count; chain++) {
		if (samples[chain])
			sums.used.push(chain);
		sums.allSamples += samples[chain];
		sums.allWeight += weights[chain];
	}
	return sums;
}

function addChain(sum, index, sums, chain) {
	sum.samples[index] += sums.samples[chain];
	sum.weights[index] += sums.weights[chain];
}

// Returns tallies by function, to which `add` adds some frames of a chain. A recursion counts once.
function oncePerChain(sums) {
	const count = view.profile.functions.length, {functions} = view.profile.chains;
	const {samples, weights} = tallies(count), last = new Int32Array(count).fill(-1);

	function add(chain, first, end) {
		const chainSamples = sums.samples[chain], chainWeight = sums.weights[chain];

		for (let i = first; i < end; i++) {
			const index = functions[i];

			if (last[index] === chain)
				continue;
			last[index] = chain;
			samples[index] += chainSamples;
			weights[index] += chainWeight;
		}
	}
	return {samples, weights, add};
}

function sumEvent(event) {
	const {starts, functions} = view.profile.chains, sums = sumChains(event);
	const self = tallies(view.profile.functions.length), within = oncePerChain(sums);

	for (const chain of sums.used) {
		addChain(self, functions[starts[chain]], sums, chain);
		within.add(chain, starts[chain], starts[chain + 1]);
	}
	return {...sums, event, self, total: within};
}

// In a recursion only the innermost frame counts for the lines, as in `bareprof annotate`.
function sumAround(index, sums) {
	const {starts, functions, sites} = view.profile.chains, siteCount = view.profile.sites.length;
	const around = {callers: oncePerChain(sums), callees: oncePerChain(sums), self: tallies(siteCount), total: tallies(siteCount)};

	for (const chain of sums.used) {
		for (let i = starts[chain], seen = 0; i < starts[chain + 1]; i++) {
			if (functions[i] !== index)
				continue;
			if (i + 1 < starts[chain + 1])
				around.callers.add(chain, i + 1, i + 2);
			if (i > starts[chain])
				around.callees.add(chain, i - 1, i);
			else
				addChain(around.self, sites[i], sums, chain);
			if (!seen++)
				addChain(around.total, sites[i], sums, chain);
		}
	}
	return around;
}

// Returns 1 for each chain that passes through a marked function, and otherwise 0.
function chainsThrough(marks) {
	const {count, starts, functions} = view.profile.chains, through = new Uint8Array(count);

	for (let chain = 0; chain < count; chain++)
		for (let i = starts[chain]; i < starts[chain + 1] && !through[chain]; i++)
			through[chain] = marks[functions[i]];
	return through;
}
