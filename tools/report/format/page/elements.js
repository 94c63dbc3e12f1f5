// Builds elements and formats numbers. A name from a profile is only ever set as text.

const FIRST_ROWS = 50;

const byId = id => document.getElementById(id);
const grouped = new Intl.NumberFormat('en-US').format;
const seconds = nanoseconds => (nanoseconds / 1e9).toFixed(9).replace(/\.?0+$/, '');

function percent(part, whole) {
	return (100 * part / (whole || 1)).toFixed(2) + '%';
}

function element(tag, properties, ...children) {
	const node = Object.assign(document.createElement(tag), properties);

	children.forEach(child => node.append(child));
	return node;
}

// A control keeps the keyboard's focus when it is redrawn, if its successor has the same id.
function link(id, text, onclick) {
	return element('button', {id, className: 'link', onclick}, text);
}

function heading({title, className = '', sort, order}) {
	const cell = element('th', {className}, sort ? link(`sort ${title}`, title, sort) : title);

	if (order)
		cell.setAttribute('aria-sort', order);
	return cell;
}

// Fills a container with a table. Each column has a title, and a function that makes a row's cell.
function drawTable(id, columns, rows, rowClass = () => '', limit = FIRST_ROWS) {
	const line = row => element('tr', {className: rowClass(row)},
		...columns.map(({cell, className = ''}) => element('td', {className}, cell(row))));

	byId(id).replaceChildren(element('table', {},
		element('thead', {}, element('tr', {}, ...columns.map(heading))),
		element('tbody', {}, ...rows.slice(0, limit).map(line))));
	if (rows.length > limit)
		byId(id).append(link(`more ${id}`, `Show more of the ${grouped(rows.length)} rows`, () => {
			drawTable(id, columns, rows, rowClass, 10 * limit);
			byId(id).querySelector('tbody').rows[limit].querySelector('button, input')?.focus();
		}));
}
