// Prints the CPU seconds that Chromium's main thread takes to open page.html and to follow selections.
'use strict';

async function cpuSeconds(page) {
	await page.run(() => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve))));
	return (await page.send('Performance.getMetrics')).metrics.find(({name}) => name === 'ThreadTime').value;
}

// Each action is measured the first time, before the browser has had a chance to optimise its code.
async function measure(page, name, action) {
	const before = await cpuSeconds(page);

	await action();
	console.log((await cpuSeconds(page) - before).toFixed(3), name);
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
		await measure(page, 'put the leaves first', () => page.click('invert'));
		await measure(page, 'search', () => page.press('/', 'd'));
	},
});
