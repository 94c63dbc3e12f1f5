// Gives each function a colour. The hue tells where its code lies, and it is stronger the more the
// function itself costs. In a comparison, the colour tells how the function changed instead.

const MATCH_COLOUR = '#c77df0';
const KIND_HUES = {program: '24 100%', library: '207 85%', kernel: '135 50%', other: '0 0%'};
const VERDICT_COLOURS = {more: '#ff8f8f', less: '#8fb4ff', noise: '#ddd'};

const totalChanges = data.totals && new Map(data.totals.map(change => [change.name, change]));
let heats = []; // of each function, from 0 to 1

const kindColour = (kind, heat) => `hsl(${KIND_HUES[kind]} ${84 - 28 * heat}%)`;

function chooseColours({self: {weights}}) {
	const highest = weights.reduce((a, b) => Math.max(a, b), 1);

	heats = weights.map(weight => Math.sqrt(weight / highest));
}

function colourOf(entry) {
	if (totalChanges)
		return VERDICT_COLOURS[totalChanges.get(entry.name)?.verdict ?? 'noise'];
	return kindColour(entry.kind, heats[entry.index] ?? 0);
}

function drawLegend() {
	const {more, less, noise} = VERDICT_COLOURS;
	const meanings = totalChanges ? [['total grew', more], ['total shrank', less], ['noise', noise]] :
		Object.keys(KIND_HUES).map(kind => [kind, `linear-gradient(to right, ${kindColour(kind, 0)}, ${kindColour(kind, 1)})`]);

	for (const [meaning, colour] of [...meanings, ['match', MATCH_COLOUR]])
		byId('legend').append(element('span', {style: `background: ${colour}`}, meaning));
	if (!totalChanges)
		byId('legend').append('A stronger colour is a larger self share.');
}
