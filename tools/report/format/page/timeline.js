// Draws the timeline, on which a drag or the arrow keys select a range of steps.

const stepTime = step => seconds(view.profile.steps.start + step * view.profile.steps.length);
const rangeText = ({first, end}) => `${stepTime(first)},${stepTime(end)}`;

// Returns the weight in each step, and the part of it that is in the marked chains.
function sumSteps(marked) {
	const {slices, cells, threads, steps} = view.profile;
	const weights = new Float64Array(steps.count), parts = new Float64Array(steps.count);

	for (const {event, thread, step, weight, first, end} of slices) {
		if (event !== view.event.id || !keepsThread(threads[thread]))
			continue;
		weights[step] += weight;
		for (let i = first; marked && i < end; i++)
			parts[step] += marked[cells.chains[i]] * cells.weights[i];
	}
	return {weights, parts};
}

function shadeOutside({first, end}) {
	[...byId('timeline').children].forEach((bar, step) => bar.classList.toggle('outside', step < first || step >= end));
}

function drawTimeline(found) {
	const chosen = view.chosen && chainsThrough(Uint8Array.from(view.profile.functions, entry => entry === view.chosen));
	const {weights, parts} = sumSteps(found?.chains ?? chosen), highest = Math.max(1, ...weights);
	const marked = found ? 'the matches' : view.chosen?.name;

	byId('timeline').replaceChildren(...Array.from(weights, (weight, step) => {
		const bar = element('div', {title: `${stepTime(step)} s: ${grouped(weight)} ${view.event.name}`});

		bar.style.backgroundImage = `linear-gradient(to top, ${MATCH_COLOUR} ${percent(parts[step], highest)}, ` +
			`#8a99a8 0 ${percent(weight, highest)}, transparent 0)`;
		return bar;
	}));
	shadeOutside(view.steps);
	byId('axis').firstChild.textContent = stepTime(0) + ' s';
	byId('axis').lastChild.textContent = stepTime(weights.length) + ' s';
	byId('moment').textContent = 'Drag to keep a range.' + (marked ? ` Purple is the share of ${marked}.` : '');
}

function stepUnder({clientX}) {
	const {left, width} = byId('timeline').getBoundingClientRect(), {count} = view.profile.steps;

	return Math.max(0, Math.min(count - 1, Math.floor((clientX - left) / width * count)));
}

byId('timeline').onpointerdown = down => {
	const timeline = byId('timeline'), anchor = stepUnder(down);
	const range = event => ({first: Math.min(anchor, stepUnder(event)), end: Math.max(anchor, stepUnder(event)) + 1});

	if (down.button)
		return;
	timeline.setPointerCapture(down.pointerId);
	timeline.onpointermove = event => shadeOutside(range(event));
	timeline.onpointerup = event => changeView({time: rangeText(range(event))});
	timeline.onlostpointercapture = () => {
		timeline.onpointermove = timeline.onpointerup = null;
		shadeOutside(view.steps);
	};
};

byId('timeline').onkeydown = event => {
	const move = {ArrowLeft: -1, ArrowRight: 1}[event.key];
	const range = {first: view.steps.first + (event.shiftKey ? 0 : move), end: view.steps.end + move};

	if (event.key === 'Escape')
		changeView({time: null});
	if (!move || event.altKey)
		return;
	event.preventDefault();
	if (!view.hasRange)
		changeView({time: rangeText({first: 0, end: 1})});
	else if (range.first >= 0 && range.first < range.end && range.end <= view.profile.steps.count)
		changeView({time: rangeText(range)}, true);
};
