// Paints the flame graph, and lets the pointer and the keyboard move in it.

const ROW_HEIGHT = 18, LETTER_WIDTH = 7.25, PADDING = 3;

let flame; // the layout that is shown, with the frame that the keyboard is on as its cursor

function paintFrame(pen, frame, y) {
	const {index} = frame.entry, name = frame.label ?? frame.entry.name;
	const room = Math.floor((frame.width - 2 * PADDING) / LETTER_WIDTH);
	const isMarked = flame.found ? flame.found.functions[index] : frame.entry === view.chosen && frame !== flame.zoom;

	pen.globalAlpha = frame.isAbove ? 0.7 : 1;
	pen.fillStyle = isMarked ? MATCH_COLOUR : colourOf(frame.entry);
	pen.fillRect(frame.x, y, frame.width - 1, ROW_HEIGHT - 1);
	pen.fillStyle = '#000';
	if (room >= 3)
		pen.fillText(name.length > room ? name.slice(0, room - 1) + '…' : name, frame.x + PADDING, y + 13);
	if (frame === flame.cursor && byId('flame').matches(':focus-visible'))
		pen.strokeRect(frame.x + 1, y + 1, frame.width - 3, ROW_HEIGHT - 3);
}

function paintFlame() {
	const canvas = byId('flame'), pen = canvas.getContext('2d'), height = (flame.rows.length + flame.isCut) * ROW_HEIGHT;

	canvas.style.height = height + 'px';
	Object.assign(canvas, {width: flame.zoom.width * devicePixelRatio, height: height * devicePixelRatio});
	pen.scale(devicePixelRatio, devicePixelRatio);
	Object.assign(pen, {font: '12px monospace', lineWidth: 2});
	flame.rows.forEach((row, level) => row.forEach(frame => paintFrame(pen, frame, level * ROW_HEIGHT)));
	pen.fillStyle = MATCH_COLOUR;
	for (const {x, width, row} of flame.marks)
		pen.fillRect(Math.min(x, flame.zoom.width - NARROWEST), row * ROW_HEIGHT, Math.max(width, NARROWEST), ROW_HEIGHT - 1);
	pen.fillStyle = '#888';
	if (flame.isCut)
		pen.fillText('Zoom to a frame to see deeper ones.', 0, height - 5);
}

function describeFrame({entry, weight, samples}) {
	const change = totalChanges?.get(entry.name);

	byId('frame').textContent = byId('flame').title = `${entry.name}: ${percent(weight, flame.weight)}, ${grouped(samples)} samples` +
		(entry.image ? ` in ${entry.image}` : '') + (change ? `; total ${change.change} (${change.verdict})` : '');
}

function drawFlame(sums, found) {
	flame = {...layOut(sums, found, byId('flame').clientWidth), found};
	flame.cursor = flame.zoom;
	paintFlame();
	describeFrame(flame.zoom);
	byId('invert').checked = view.invert;
	byId('reset').disabled = !view.zoom.length;
}

// Zooming to a frame also selects its function. The graph stays where it is on the screen.
function zoomTo(frame) {
	const names = [], top = byId('flame').getBoundingClientRect().top;

	for (; frame.parent; frame = frame.parent)
		names.unshift(frame.entry.name);
	changeView({zoom: names, function: names.at(-1)});
	scrollBy(0, byId('flame').getBoundingClientRect().top - Math.max(top, 2 * ROW_HEIGHT));
}

function frameAt(level, x) {
	return flame.rows[level]?.find(frame => x >= frame.x && x < frame.x + frame.width) ??
		flame.marks.find(mark => mark.row === level && x >= mark.x - NARROWEST && x < mark.x + mark.width + NARROWEST);
}

function neighbour(frame, key) {
	const level = flame.rows.findIndex(row => row.includes(frame)), row = flame.rows[level];
	const below = flame.rows[level + 1].filter(other => frame.isAbove || other.parent === frame);

	return {
		ArrowLeft: row[row.indexOf(frame) - 1] ?? frame,
		ArrowRight: row[row.indexOf(frame) + 1] ?? frame,
		ArrowUp: frameAt(level - 1, frame.x + frame.width / 2) ?? frame,
		ArrowDown: below.sort((a, b) => b.weight - a.weight)[0] ?? frame,
	}[key];
}

const frameUnder = ({offsetX, offsetY}) => frameAt(Math.floor(offsetY / ROW_HEIGHT), offsetX);

byId('flame').onmousemove = event => describeFrame(frameUnder(event) ?? flame.cursor);
byId('flame').onclick = event => void (frameUnder(event) && zoomTo(frameUnder(event)));
byId('flame').onfocus = byId('flame').onblur = paintFlame;
byId('flame').onkeydown = event => {
	const next = !event.altKey && neighbour(flame.cursor, event.key);

	if (event.key === 'Enter') {
		zoomTo(flame.cursor);
	} else if (event.key === 'Escape') {
		changeView({zoom: null});
	} else if (next) {
		event.preventDefault();
		describeFrame(flame.cursor = next);
		paintFlame();
	}
};
byId('reset').onclick = () => changeView({zoom: null});
byId('invert').onchange = ({target}) => changeView({invert: target.checked ? '1' : null, zoom: null});
