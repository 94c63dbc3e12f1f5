// Keeps the view in the URL. Controls only change the URL, and the page is drawn only from it.

let view;

function readSteps(text, {start, length, count}) {
	const [from, to] = (text ?? '').split(',').map(part => Math.round((parseFloat(part) * 1e9 - start) / length));
	const first = Math.min(Math.max(from || 0, 0), count);

	return {first, end: Math.min(Math.max(isNaN(to ?? NaN) ? count : to, first), count)};
}

function readView() {
	const fields = new URLSearchParams(location.hash.slice(1));
	const profile = data.profiles[fields.get('side') === 'old' ? 1 : 0] ?? data.profiles[0];

	view = {
		profile,
		event: profile.events.find(event => event.name === fields.get('event')) ?? profile.events[0],
		steps: readSteps(fields.get('time'), profile.steps),
		hasRange: fields.has('time'),
		tids: fields.has('tid') ? new Set(fields.get('tid').split(',').filter(Boolean).map(Number)) : null,
		chosen: profile.byName.get(fields.get('function')),
		search: fields.get('search') ?? '',
		zoom: fields.getAll('zoom'),
		invert: fields.has('invert'),
		sort: fields.get('sort'),
	};
}

// A field is a text, a list of texts, or null to remove it. `replace` makes no new step for Back.
function changeView(changes, replace = false) {
	const fields = new URLSearchParams(location.hash.slice(1));

	for (const [name, value] of Object.entries(changes)) {
		fields.delete(name);
		[value ?? []].flat().forEach(text => fields.append(name, text));
	}
	const hash = fields.toString().replaceAll('%2C', ',');
	if (hash !== location.hash.slice(1))
		history[replace ? 'replaceState' : 'pushState'](null, '', '#' + hash);
	draw();
}

function keepsThread(thread) {
	return !view.tids || view.tids.has(thread.tid);
}

function keepsStep(step) {
	return step >= view.steps.first && step < view.steps.end;
}
