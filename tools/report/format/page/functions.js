// Draws the table of functions, with every event of the profile side by side.

// Returns a control that selects the function, or only its name if the shown profile lacks it.
function functionLink(place, name) {
	const entry = view.profile.byName.get(name);

	if (!entry)
		return name;
	const control = link(`${place} ${name}`, name + (entry.inlined ? ' (inlined)' : ''), () => {
		changeView({function: name});
		byId('function').scrollIntoView({block: 'nearest'});
		if (document.activeElement === document.body)
			byId('close').focus();
	});
	control.classList.add('swatch');
	control.style.borderColor = colourOf(entry);
	return control;
}

// A column's value is what it is sorted by.
function numberColumn(title, value, text) {
	return {title, value, cell: entry => text(value(entry), entry)};
}

// Instructions per cycle, if both events were sampled in the same rings.
function ratioColumns(all) {
	const named = pattern => all.find(sums => pattern.test(sums.event.name)), rings = sums => sums.event.name.split(':')[1];
	const cycles = named(/^(cpu-)?cycles(:|$)/), instructions = named(/^instructions(:|$)/), FEWEST_SAMPLES = 10;

	if (!cycles || !instructions || rings(cycles) !== rings(instructions))
		return [];
	return [numberColumn('IPC', ({index}) => cycles.self.samples[index] < FEWEST_SAMPLES ? 0 :
		instructions.self.weights[index] / cycles.self.weights[index], ratio => ratio ? ratio.toFixed(2) : '')];
}

function functionColumns(sums, all) {
	const share = of => weight => percent(weight, of.allWeight);

	return [
		numberColumn('Self', ({index}) => sums.self.weights[index], share(sums)),
		numberColumn('Total', ({index}) => sums.total.weights[index], share(sums)),
		{title: 'Function', className: 'wide', text: entry => entry.name, cell: entry => functionLink('row', entry.name)},
		numberColumn('Samples', ({index}) => sums.self.samples[index], grouped),
		...all.length < 2 ? [] : all.map(other => numberColumn(other.event.name, ({index}) => other.self.weights[index],
			weight => `${grouped(weight)} (${share(other)(weight)})`)),
		...ratioColumns(all),
		{title: 'Image', className: 'text', text: entry => entry.image, cell: entry => entry.image},
	];
}

function drawFunctions(sums, all, found) {
	const columns = functionColumns(sums, all), sorted = columns.find(({title}) => title === view.sort) ?? columns[0];
	const {value = () => 0, text = entry => entry.name} = sorted, totalOf = sorted.value ? columns[1].value : value;
	const rows = view.profile.functions.filter(({index, isMarker}) =>
		!isMarker && all.some(other => other.total.samples[index]) && (!found || found.functions[index]));

	rows.sort((a, b) => value(b) - value(a) || totalOf(b) - totalOf(a) || (text(a) > text(b)) - (text(a) < text(b)));
	columns.forEach(column => column.sort = () => changeView({sort: column.title}));
	sorted.order = sorted.value ? 'descending' : 'ascending';
	drawTable('functions', columns, rows, entry => entry === view.chosen ? 'chosen' : '');
}
