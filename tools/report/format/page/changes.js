// Shows what `bareprof diff` found in the whole of both profiles. The noise is folded into one line.

function drawChanges(showsNoise = false) {
	const [all, ...changes] = data.changes, noise = changes.filter(change => change.verdict === 'noise');

	byId('comparison').hidden = false;
	byId('result').textContent = data.result;
	drawTable('changes', [
		{title: 'Change', cell: row => row.change},
		{title: `Function (${data.compared})`, className: 'wide', cell: row => functionLink('change', row.name)},
		{title: 'Verdict', className: 'text', cell: row => row.verdict},
		{title: 'Of all', cell: row => `${row.share < 0 ? '' : '+'}${row.share.toFixed(2)}%`},
		{title: 'Old', cell: row => grouped(row.old)},
		{title: 'New', cell: row => grouped(row.new)},
	], [all, ...changes.filter(change => change.verdict !== 'noise'), ...showsNoise ? noise : []], row => row.verdict);
	if (noise.length)
		byId('changes').append(element('div', {}, link('noise', `${showsNoise ? 'Hide' : 'Show'} the functions within the noise (${grouped(noise.length)})`, () => {
			drawChanges(!showsNoise);
			byId('noise').focus();
		})));
}
