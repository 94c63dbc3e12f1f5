// Shows the selected function's callers, callees and source lines. Shares are of its total.

function drawCalls(id, title, calls, whole) {
	const rows = view.profile.functions.filter(({index, isMarker}) => calls.samples[index] && !isMarker)
		.sort((a, b) => calls.weights[b.index] - calls.weights[a.index]);

	byId(id).hidden = !rows.length;
	drawTable(id, [
		{title: 'Total', cell: ({index}) => percent(calls.weights[index], whole)},
		{title: 'Samples', cell: ({index}) => grouped(calls.samples[index])},
		{title, className: 'wide', cell: ({name}) => functionLink(id, name)},
	], rows);
}

function drawLines(around, whole) {
	const {sites, files} = view.profile, rows = [];

	sites.forEach(([, file, line], site) => line && around.total.samples[site] && rows.push({site, file, line}));
	drawTable('lines', [
		{title: 'Self', cell: ({site}) => percent(around.self.weights[site], whole)},
		{title: 'Total', cell: ({site}) => percent(around.total.weights[site], whole)},
		{title: 'Line', className: 'text', cell: ({file, line}) => `${files[file].path?.split('/').pop()}:${line}`},
		{title: 'Source', className: 'wide', cell: ({file, line}) => files[file].lines[line]?.trim() ?? ''},
	], rows.sort((a, b) => around.total.weights[b.site] - around.total.weights[a.site] || a.line - b.line));
	if (!rows.length)
		byId('lines').textContent = whole ? 'Source lines need the binary, with its debug information, when the page is made.' : '';
}

function drawDetail(sums) {
	byId('detail').hidden = !view.chosen;
	if (!view.chosen)
		return;
	const {index, name} = view.chosen, around = sumAround(index, sums), whole = sums.total.weights[index];

	byId('function').textContent = name;
	byId('function-share').textContent = `Self ${percent(sums.self.weights[index], sums.allWeight)}, ` +
		`total ${percent(whole, sums.allWeight)}. The shares below are of that total.`;
	drawCalls('callers', 'Callers', around.callers, whole);
	drawCalls('callees', 'Callees', around.callees, whole);
	drawLines(around, whole);
}

byId('close').onclick = () => {
	const row = `row ${view.chosen.name}`;

	changeView({function: null});
	byId(row)?.focus();
};
