// Draws the whole page from the view, and says what is selected.

const selected = {key: null, sums: null}; // the sums of each event, kept until the selection changes

function drawSummary() {
	const lines = [...view.profile.summary, ...view.event.summary].filter(([key]) => key !== 'Command');
	const isAlarming = ([key, value]) => key === 'Warning' || key === 'Ended' || (key === 'Lost' && !value.startsWith('none'));

	document.title = byId('title').textContent = new Map(view.profile.summary).get('Command') ?? 'bareprof';
	byId('headline').replaceChildren(new Map(lines).get('Machine'),
		...lines.filter(isAlarming).map(line => element('div', {className: 'warning'}, line.join(': '))));
	byId('summary').replaceChildren(...lines.flatMap(([key, value]) => [element('dt', {}, key), element('dd', {}, value)]));
}

function drawChoice(id, options, chosen) {
	byId(id + 's').hidden = options.length < 2;
	byId(id).replaceChildren(...options.map(([value, text]) => element('option', {value, selected: value === chosen}, text)));
	byId(id).onchange = ({target}) => changeView({[id]: target.value});
}

function drawSelection(sums) {
	const range = view.hasRange ? `from ${stepTime(view.steps.first)} to ${stepTime(view.steps.end)} s` : 'in the whole run';
	const threads = !view.tids ? '' : view.tids.size === 1 ? `, in thread ${[...view.tids]}` : `, in ${view.tids.size} threads`;

	byId('selection').textContent = `${grouped(sums.allSamples)} samples (${grouped(sums.allWeight)} ${view.event.name}) ${range}${threads}`;
	byId('clear').hidden = !view.hasRange && !view.tids;
	drawChoice('side', data.profiles.map(({path}, i) => i ? ['old', `Old: ${path}`] : ['new', `New: ${path}`]),
		view.profile === data.profiles[0] ? 'new' : 'old');
	drawChoice('event', view.profile.events.map(({name}) => [name, name]), view.event.name);
}

function sumSelection() {
	const key = JSON.stringify([data.profiles.indexOf(view.profile), view.steps, view.tids && [...view.tids]]);

	if (key !== selected.key)
		Object.assign(selected, {key, sums: view.profile.events.map(sumEvent)});
	return selected.sums;
}

function draw() {
	const focused = document.activeElement?.id, shown = view?.profile;

	readView();
	const all = sumSelection(), sums = all.find(({event}) => event === view.event), found = findMatches();

	chooseColours(sums);
	drawSummary();
	drawSelection(sums);
	drawSearch(sums, found);
	drawTimeline(found);
	drawThreads();
	drawFunctions(sums, all, found);
	drawDetail(sums);
	if (shown !== view.profile) {
		drawMemory();
		if (data.changes)
			drawChanges();
	}
	drawFlame(sums, found);
	byId(focused)?.focus({preventScroll: true});
}

byId('clear').onclick = () => changeView({time: null, tid: null});
addEventListener('popstate', draw);
drawLegend();
draw();
new ResizeObserver(() => byId('flame').clientWidth === flame.zoom.width || requestAnimationFrame(draw)).observe(document.body);
