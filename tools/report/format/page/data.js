// Unpacks the profiles that html_data.c wrote.

const BASE = 31, DIGIT_MORE = '='.charCodeAt(0), DIGIT_LAST = ']'.charCodeAt(0);

class Unpacker {
	constructor(text) {
		this.bytes = new TextEncoder().encode(text);
		this.at = 0;
	}

	get left() {
		return this.bytes.length - this.at;
	}

	next() {
		let number = 0, scale = 1, digit;

		for (; (digit = this.bytes[this.at++]) < DIGIT_LAST; scale *= BASE)
			number += (digit - DIGIT_MORE) * scale;
		return number + (digit - DIGIT_LAST) * scale;
	}
}

// Chain c lies from starts[c] up to starts[c + 1] in `sites` and `functions`, innermost frame first.
function unpackChains(profile) {
	const input = new Unpacker(profile.chains), starts = [0];
	const sites = new Int32Array(input.left), functions = new Int32Array(input.left);
	const cutFunction = profile.functions.push({name: '[cut]', image: '', kind: 'other', isMarker: true}) - 1;
	const cutSite = profile.sites.push([cutFunction, 0, 0]) - 1;
	const functionOf = Int32Array.from(profile.sites, site => site[0]);
	let end = 0;

	while (input.left) {
		const length = input.next(), isCut = input.next();

		for (let i = 0; i < length + isCut; i++, end++) {
			sites[end] = i < length ? input.next() : cutSite;
			functions[end] = functionOf[sites[end]];
		}
		starts.push(end);
	}
	return {count: starts.length - 1, starts: Int32Array.from(starts), sites, functions};
}

// A slice has the cells from `first` up to `end`.
function unpackSlices(text) {
	const input = new Unpacker(text), slices = [], most = Math.ceil(input.left / 3);
	const cells = {chains: new Int32Array(most), samples: new Float64Array(most), weights: new Float64Array(most)};

	for (let first = 0; input.left;) {
		const event = input.next(), thread = input.next(), step = input.next();
		const period = input.next(), end = first + input.next();
		let weight = 0;

		for (let i = first; i < end; i++) {
			cells.chains[i] = input.next();
			cells.samples[i] = input.next();
			weight += cells.weights[i] = cells.samples[i] * period + input.next();
		}
		slices.push({event, thread, step, first, end, weight});
		first = end;
	}
	return {slices, cells};
}

const data = JSON.parse(byId('data').textContent);

for (const profile of data.profiles) {
	Object.assign(profile, {chains: unpackChains(profile)}, unpackSlices(profile.slices));
	profile.functions.forEach((entry, index) => entry.index = index);
	profile.byName = new Map(profile.functions.map(entry => [entry.name, entry]));
}
