// Shows the memory and sharing reports of a profile that has data addresses.

// Shares are of the lost cycles or, if the machine measured no latencies, of the samples.
function accessColumns(whole) {
	return [
		{title: 'Lost', cell: row => whole.cycles ? percent(row.cycles, whole.cycles) : percent(row.samples, whole.samples)},
		{title: 'Data, and the code that uses it', className: 'wide', cell: row => row.label},
		{title: 'Loads', cell: row => grouped(row.loads)},
		{title: 'Stores', cell: row => grouped(row.stores)},
		{title: 'Latency', cell: row => row.latency ? grouped(Math.round(row.latency / row.loads)) : ''},
	];
}

function codeRow(place, row, remark = '') {
	return {...row, label: element('span', {}, '    ', functionLink(place, row.function), remark)};
}

function drawMemory() {
	const {memory, sharing} = view.profile, part = (count, whole) => count ? percent(count, whole) : '';
	const dataClass = row => row.function ? '' : 'chosen';

	byId('memory-reports').hidden = !memory;
	if (!memory)
		return;
	drawTable('memory', [
		...accessColumns(memory),
		...Object.keys(memory.levels).filter(level => memory.levels[level])
			.map(level => ({title: level.toUpperCase().replace('_', ' '), cell: row => part(row.levels[level], row.loads)})),
		{title: 'TLB misses', cell: row => part(row.tlb_misses, row.samples)},
	], memory.rows.flatMap((row, i) => [{...row, label: row.name + (row.size ? ` (${grouped(row.size)} bytes)` : '')},
		...row.code.map(code => codeRow(`memory ${i}`, code))]), dataClass);
	drawTable('sharing', accessColumns(sharing), sharing.lines.flatMap((line, i) => [
		{...line, label: `${line.name} at ${line.address}: ${line.verdict} sharing`},
		...line.users.map((user, j) => codeRow(`sharing ${i} ${j}`, user,
			` uses ${user.field} at offset ${user.offset}, in thread ${user.tid} on CPU ${user.cpu}`))]), dataClass);
	if (!sharing.lines.length)
		byId('sharing').textContent = 'No sample found a line that another CPU had changed.';
}
