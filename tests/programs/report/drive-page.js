// Appended to an HTML report: uses it as a person would, and leaves what it saw in the title.
{
	const box = name => [...document.querySelectorAll('#flame div')].find(div => div.textContent === name);
	const share = name => Math.round(100 * box(name).offsetWidth / document.getElementById('flame').offsetWidth);
	const firstRow = () => document.querySelector('#functions td:nth-child(4)').textContent;
	const input = document.getElementById('search');
	const seen = [`first=${firstRow()}`, `bars=${document.querySelectorAll('#timeline div').length > 10}`];

	seen.push(`before=${share('middle') < 30}`);
	box('middle').click();
	seen.push(`zoomed=${share('middle')}`, `hidden=${!box('heavy')}`);
	document.getElementById('reset').click();
	input.value = 'light';
	input.dispatchEvent(new Event('input'));
	seen.push(`marked=${document.querySelectorAll('.match').length}`, `found=${firstRow()}`,
		document.getElementById('matched').textContent);
	document.title = seen.join(' ');
}
