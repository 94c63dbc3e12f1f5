// Lists the processes and their threads, each with a box that keeps or drops its samples.

function groupBy(items, keyOf) {
	const groups = new Map();

	for (const item of items)
		(groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
	return [...groups.values()];
}

const tidsOf = threads => [...new Set(threads.map(thread => thread.tid))];

// A thread that changed its name or its program appears under each name, so the names are joined.
function threadRow(kind, id, threads, nameOf) {
	return {id: `${kind} ${id}`, tids: tidsOf(threads), names: [...new Set(threads.map(nameOf))].join(', '),
		weight: total(threads.map(thread => thread.weight))};
}

function threadRows() {
	const threads = view.profile.threads.map(thread => ({...thread, weight: 0})), heaviest = (a, b) => b.weight - a.weight;

	for (const slice of view.profile.slices)
		if (slice.event === view.event.id && keepsStep(slice.step))
			threads[slice.thread].weight += slice.weight;
	const processes = groupBy(threads, thread => thread.pid).map(members => ({
		...threadRow('Process', members[0].pid, members, thread => thread.process),
		threads: groupBy(members, thread => thread.tid)
			.map(same => threadRow('    Thread', same[0].tid, same, thread => thread.name)).sort(heaviest),
	})).sort(heaviest);
	return {rows: processes.flatMap(row => row.threads.length > 1 ? [row, ...row.threads] : [row]),
		weight: total(processes.map(row => row.weight))};
}

function threadBox(row, all) {
	const kept = new Set(view.tids ?? all), count = row.tids.filter(tid => kept.has(tid)).length;

	return element('input', {id: `keep ${row.id.trim()}`, type: 'checkbox', ariaLabel: `Keep ${row.id}`,
		checked: count === row.tids.length, indeterminate: count > 0 && count < row.tids.length,
		onchange: ({target}) => {
			row.tids.forEach(tid => target.checked ? kept.add(tid) : kept.delete(tid));
			changeView({tid: all.every(tid => kept.has(tid)) ? null : [...kept].join()});
		}});
}

function drawThreads() {
	const all = tidsOf(view.profile.threads), {rows, weight} = threadRows();

	byId('thread-choice').hidden = all.length < 2;
	byId('thread-count').textContent = `Choose among ${grouped(all.length)} threads`;
	drawTable('threads', [
		{title: 'Keep', cell: row => threadBox(row, all)},
		{title: '', cell: row => link(`only ${row.id.trim()}`, 'only', () => changeView({tid: row.tids.join()}))},
		{title: 'Share', cell: row => percent(row.weight, weight)},
		{title: 'Process or thread', className: 'wide', cell: row => `${row.id}: ${row.names}`},
	], rows);
}
