// Prints the CPU seconds that Chromium's main thread takes to open page.html and to follow selections.
'use strict';

const RUNS = 3;

async function cpuSeconds(page) {
	await page.run(() => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve))));
	return (await page.send('Performance.getMetrics')).metrics.find(({name}) => name === 'ThreadTime').value;
}

async function measure(page, name, action, fields = '') {
	const times = [];

	for (let run = 0; run < RUNS; run++) {
		await page.open('page.html', fields);
		const before = await cpuSeconds(page);
		await action();
		times.push(await cpuSeconds(page) - before);
	}
	console.log(Math.min(...times).toFixed(3), name);
}

require('../tests/programs/page/browser.js')({
	async speed(page) {
		await page.send('Performance.enable');
		await page.open('page.html');
		console.log((await cpuSeconds(page)).toFixed(3), 'open');
		await page.picture('large');
		await measure(page, 'drag over nearly all of the timeline', async () =>
			page.drag(await page.point('timeline', 0.02), await page.point('timeline', 0.98)));
		await measure(page, 'select a function', () => page.click('row step_aaa'));
		await measure(page, 'search', () => page.press('/', 'd'));
		await measure(page, 'put the leaves first', () => page.click('invert'));
	},
});
