// Draws the page from the JSON report. Names are only ever set as text.
'use strict';

const ROW_HEIGHT = 18;
const NARROWEST = 1 / 1500; // of the graph's width
const LABELLED = 1 / 60;
const FIRST_ROWS = 100;

const byId = id => document.getElementById(id);
const report = JSON.parse(byId('report').textContent);
const view = {event: null, root: null, zoom: null, column: 0, rows: FIRST_ROWS};

function element(tag, text, className = '') {
	return Object.assign(document.createElement(tag), {textContent: text, className});
}

function fill(id, children) {
	byId(id).replaceChildren();
	children.forEach(child => byId(id).append(child));
}

function percent(weight) {
	return (100 * weight / (view.event.weight || 1)).toFixed(2) + '%';
}

function duration(nanoseconds) {
	const unit = Math.min(3, Math.floor(Math.log10(nanoseconds || 1) / 3));
	return +(nanoseconds / 1000 ** unit).toPrecision(4) + ' ' + ['ns', 'µs', 'ms', 's'][unit];
}

function matches(name) {
	const query = byId('search').value.toLowerCase();
	return query !== '' && name.toLowerCase().includes(query);
}

function color(entry) {
	if (!entry.image)
		return '#d0d0d0';
	const shade = [...entry.name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 997, 0);
	return `hsl(${(entry.kernel ? 110 : 12) + shade % 36} ${entry.kernel ? 45 : 90}% ${entry.inlined ? 82 : 66}%)`;
}

function newNode(entry, parent) {
	return {entry, parent, depth: parent ? parent.depth + 1 : 0, samples: 0, weight: 0, children: new Map()};
}

function buildTree() {
	view.root = view.zoom = newNode({name: 'all'}, null);
	Object.assign(view.root, {samples: view.event.samples, weight: view.event.weight});
	for (const stack of view.event.stacks) {
		const entries = stack.functions.map(index => view.event.functions[index]);
		let node = view.root;

		if (stack.end === 'cut')
			entries.unshift({name: '[cut]'});
		for (const entry of byId('invert').checked ? entries.reverse() : entries) {
			if (!node.children.has(entry.name))
				node.children.set(entry.name, newNode(entry, node));
			node = node.children.get(entry.name);
			node.samples += stack.samples;
			node.weight += stack.weight;
		}
	}
}

function frame(node, left, width) {
	const {name, image, inlined} = node.entry;
	const box = element('div', width > LABELLED ? name : '', node.parent && matches(name) ? 'match' : '');

	box.title = `${percent(node.weight)}, ${node.samples} samples: ${name}` +
		(inlined ? ' (inlined)' : '') + (image ? ` in ${image}` : '');
	box.classList.toggle('above', node.depth < view.zoom.depth);
	Object.assign(box.style, {left: 100 * left + '%', width: 100 * width + '%',
		top: node.depth * ROW_HEIGHT + 'px', background: color(node.entry)});
	box.onmouseenter = () => byId('detail').textContent = box.title;
	box.onclick = () => zoomTo(node);
	return box;
}

function drawFlame() {
	const boxes = [];
	let deepest = 0;

	(function draw(node, left) {
		if (!(node.weight / view.zoom.weight >= NARROWEST))
			return;
		boxes.push(frame(node, left, node.weight / view.zoom.weight));
		deepest = Math.max(deepest, node.depth);
		for (const name of [...node.children.keys()].sort()) {
			draw(node.children.get(name), left);
			left += node.children.get(name).weight / view.zoom.weight;
		}
	})(view.zoom, 0);
	for (let node = view.zoom.parent; node; node = node.parent)
		boxes.push(frame(node, 0, 1));
	fill('flame', boxes);
	byId('flame').style.height = (deepest + 1) * ROW_HEIGHT + 'px';
	byId('reset').disabled = view.zoom === view.root;
}

function zoomTo(node) {
	view.zoom = node;
	drawFlame();
}

function drawTimeline() {
	const {start_ns: start, step_ns: step, slices} = view.event.timeline;
	const highest = Math.max(1, ...slices.map(slice => slice.weight));

	fill('timeline', slices.map((slice, index) => {
		const bar = element('div', ''), hottest = view.event.functions[slice.hottest];

		bar.style.height = 100 * slice.weight / highest + '%';
		bar.style.background = hottest ? color(hottest) : '';
		bar.title = `${duration(start + index * step)}: ${slice.weight} ${view.event.name} in ` +
			`${slice.samples} samples` + (hottest ? `, most in ${hottest.name}` : '');
		bar.onmouseenter = () => byId('moment').textContent = bar.title;
		return bar;
	}));
	byId('axis').firstChild.textContent = duration(start);
	byId('axis').lastChild.textContent = duration(start + slices.length * step);
	byId('moment').textContent = `Each bar is ${duration(step)}, in the colour of its hottest function.`;
}

function drawTable() {
	const key = [entry => -entry.self.weight, entry => -entry.total.weight, entry => -entry.self.samples,
		entry => entry.name, entry => entry.image][view.column];
	const entries = view.event.functions.filter(entry => !byId('search').value || matches(entry.name))
		.sort((a, b) => (key(a) > key(b)) - (key(a) < key(b)));

	fill('functions', entries.slice(0, view.rows).map(entry => {
		const row = element('tr', '');

		row.append(...[percent(entry.self.weight), percent(entry.total.weight), entry.self.samples,
			entry.name + (entry.inlined ? ' (inlined)' : ''), entry.image.split('/').pop()]
			.map(text => element('td', text)));
		row.onclick = () => {
			byId('search').value = entry.name;
			search();
			byId('search').scrollIntoView({block: 'start'});
		};
		return row;
	}));
	byId('more').hidden = entries.length <= view.rows;
}

function search() {
	const found = view.event.functions.map(entry => matches(entry.name));
	const weight = view.event.stacks.filter(stack => stack.functions.some(index => found[index]))
		.reduce((sum, stack) => sum + stack.weight, 0);

	byId('matched').textContent = byId('search').value ? `Matches ${percent(weight)}` : '';
	drawFlame();
	drawTable();
}

function showEvent() {
	view.event = report.events[byId('event').selectedIndex];
	fill('summary', [...report.summary, ...view.event.summary].flatMap(([key, value]) => {
		const alarming = key === 'Warning' || (key === 'Lost' && !value.startsWith('none'));
		return key === 'Command' ? [] : [element('dt', key), element('dd', value, alarming ? 'warning' : '')];
	}));
	byId('detail').textContent = 'Click a frame to zoom in.';
	buildTree();
	drawTimeline();
	search();
}

document.querySelectorAll('th').forEach((heading, column, headings) => heading.onclick = () => {
	headings.forEach(other => other.removeAttribute('aria-sort'));
	heading.setAttribute('aria-sort', column < 3 ? 'descending' : 'ascending');
	view.column = column;
	drawTable();
});
byId('more').onclick = () => {
	view.rows = Infinity;
	drawTable();
};
byId('reset').onclick = () => zoomTo(view.root);
byId('search').oninput = search;
byId('event').onchange = byId('invert').onchange = showEvent;
byId('events').hidden = report.events.length < 2;
document.title = byId('title').textContent = new Map(report.summary).get('Command') ?? 'bareprof';
fill('event', report.events.map(event => element('option', event.name)));
showEvent();
