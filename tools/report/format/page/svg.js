// Lets the SVG flame graph zoom and search. A viewer that runs no scripts shows the plain picture.
'use strict';

const LETTER_WIDTH = 7.25, PADDING = 3, BASELINE = 12;

function addElement(parent, tag, attributes) {
	const node = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));

	Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
	return node;
}

// The frames are in the order of a depth-first walk, so the root is the first.
const frames = [...document.querySelectorAll('g')].map(group => {
	const box = group.querySelector('rect'), title = group.querySelector('title').textContent, y = box.y.baseVal.value;

	return {group, box, y, name: title.slice(0, title.lastIndexOf(' (')), left: +group.dataset.left, weight: +group.dataset.weight,
		label: group.querySelector('text') ?? addElement(group, 'text', {y: y + BASELINE})};
});
const [root] = frames, margin = root?.box.x.baseVal.value, fullWidth = root?.box.width.baseVal.value;
const covers = (outer, inner) => outer.y <= inner.y && outer.left <= inner.left && inner.left + inner.weight <= outer.left + outer.weight;

function place(frame, left, share) {
	const room = Math.floor((share * fullWidth - 2 * PADDING) / LETTER_WIDTH), {name} = frame;

	frame.box.setAttribute('x', margin + left * fullWidth);
	frame.box.setAttribute('width', share * fullWidth);
	frame.label.setAttribute('x', margin + left * fullWidth + PADDING);
	frame.label.textContent = name.length <= room ? name : room < 3 ? '' : name.slice(0, room - 2) + '..';
}

function zoomTo(zoom) {
	for (const frame of frames) {
		const isInside = covers(zoom, frame);

		frame.group.style.display = isInside || covers(frame, zoom) ? '' : 'none';
		frame.group.style.opacity = isInside ? 1 : 0.6;
		place(frame, isInside ? (frame.left - zoom.left) / zoom.weight : 0, isInside ? frame.weight / zoom.weight : 1);
	}
}

// A match that lies under another match is marked, but its weight does not count again.
function markMatches(pattern) {
	let weight = 0, end = 0;

	for (const frame of frames) {
		const isMatch = frame !== root && Boolean(pattern?.test(frame.name));

		frame.group.classList.toggle('match', isMatch);
		if (isMatch && frame.left >= end) {
			weight += frame.weight;
			end = frame.left + frame.weight;
		}
	}
	return pattern ? `Matches ${(100 * weight / root.weight).toFixed(2)}%` : '';
}

function search(text) {
	try {
		document.getElementById('matched').textContent = markMatches(text ? new RegExp(text, 'i') : null);
	} catch (error) {
		document.getElementById('matched').textContent = error.message;
	}
}

if (root) {
	const controls = document.getElementById('controls');
	const ask = () => search(prompt('Search functions by regular expression'));
	const reset = () => {
		zoomTo(root);
		search('');
	};

	Object.assign(addElement(controls, 'tspan', {id: 'search', class: 'control'}), {textContent: 'Search (/)', onclick: ask});
	Object.assign(addElement(controls, 'tspan', {id: 'reset', class: 'control', dx: 20}), {textContent: 'Reset (Esc)', onclick: reset});
	addElement(controls, 'tspan', {id: 'matched', dx: 20}).textContent = 'Click a frame to zoom.';
	frames.forEach(frame => frame.group.onclick = () => zoomTo(frame));
	addEventListener('keydown', event => {
		if (event.key === 'Escape')
			reset();
		if (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
			event.preventDefault();
			ask();
		}
	});
}
