// Uses the pages that tests/system/page.sh made, and compares their figures with the text reports.
'use strict';
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');

const bareprof = (...words) => execFileSync(`${process.env.BUILD}/bareprof`, words, {encoding: 'utf8', stdio: 'pipe'});
const report = (...options) => JSON.parse(bareprof('report', '-f', 'json', ...options));
const percent = (part, whole) => (100 * part / whole).toFixed(2) + '%';
const grouped = number => number.toLocaleString('en-US');
const plain = text => text.replaceAll(',', '');
const fields = async page => new URLSearchParams(await page.run(() => location.hash.slice(1)));
const focus = (page, id) => page.run(id => document.getElementById(id).focus(), id);
const functionOf = (event, name) => event.functions.find(entry => entry.name === name);

// The table, the graph's root and the line about the selection must agree with the report.
async function expectFigures(page, ...filters) {
	const [event] = report(...filters).events;
	const stem = name => name.split('.')[0]; // a comparison drops suffixes such as .isra.0
	const rows = (await page.rows('functions')).filter(row => row.Total !== '0.00%');

	assert.ok(event.samples > 0);
	assert.deepEqual(rows.map(row => [stem(row.Function), row.Self, row.Total, row.Samples]),
		event.functions.slice(0, 50).map(({name, self, total}) =>
			[stem(name), percent(self.weight, event.weight), percent(total.weight, event.weight), grouped(self.samples)]));
	assert.ok((await page.text('selection')).startsWith(`${grouped(event.samples)} samples (${grouped(event.weight)} ${event.name})`));
	assert.ok((await page.text('frame')).startsWith(`[all]: 100.00%, ${grouped(event.samples)} samples`));
}

// Returns the share, the samples and the name in each row under a heading of `report --function`.
function neighbours(heading, ...options) {
	const rows = bareprof('report', ...options).split(heading)[1].split('\n\n')[0].split('\n').slice(1);

	return rows.map(row => row.trim().split(/ +/)).sort();
}

// Whether the graph has the colour of a match anywhere.
const showsMatch = page => page.run(() => {
	const canvas = document.getElementById('flame');

	return new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer).includes(0xfff07dc7);
});

require('./browser.js')({
	async firstScreen(page) {
		await page.open('page.html');
		await expectFigures(page);
		assert.ok(await page.run(() => document.querySelectorAll('#functions tr')[10].getBoundingClientRect().bottom < innerHeight));
		await page.picture('first');
	},

	async rangeThreadsAndHistory(page) {
		await page.open('page.html');
		await page.drag(await page.point('timeline', 0.95), await page.point('timeline', 0.3));
		const time = (await fields(page)).get('time');
		await expectFigures(page, '--time', time);
		assert.ok((await page.text('selection')).endsWith(`from ${time.replace(',', ' to ')} s`));

		await page.click('thread-count', 0.05);
		const names = (await page.rows('threads')).map(row => row['Process or thread'].trim().split(':')[0]);
		const [process, child] = names.filter(name => name.startsWith('Process')), thread = names.findLast(name => name.startsWith('Thread'));
		await page.click(`only ${thread}`);
		await expectFigures(page, '--time', time, '--tid', thread.split(' ')[1]);
		await page.picture('threads');
		await page.click('clear');
		await page.click(`keep ${child}`, 0.5, 5);
		await expectFigures(page, '--pid', process.split(' ')[1]);
		await page.load('Page.reload');
		await expectFigures(page, '--pid', process.split(' ')[1]);
		await page.run(() => new Promise(resolve => (addEventListener('popstate', () => resolve()), history.go(-3))));
		await expectFigures(page, '--time', time);
		assert.ok(await page.run(id => document.getElementById(id).checked, `keep ${child}`));
	},

	async callersCalleesAndLines(page) {
		await page.open('page.html');
		for (const name of ['spin', 'descend', 'parse']) {
			await page.click(`row ${name}`);
			assert.deepEqual((await page.rows('callers')).map(Object.values).sort(), neighbours('Callers of', '-S', name));
			if (name !== 'spin')
				assert.deepEqual((await page.rows('callees')).map(Object.values).sort(), neighbours('Called by', '-S', name));
		}
		const [, self, total, line] = bareprof('annotate', '-S', 'parse').match(/^ *([\d.]+%)? +([\d.]+%) +(\d+) .*the call in parse/m);
		assert.deepEqual((await page.rows('lines')).find(row => row.Source.includes('the call in parse')),
			{Self: self ?? '0.00%', Total: total, Line: `phases.c:${line}`, Source: 'spin(UNIT); /* the call in parse */'});
		await page.picture('function');
	},

	async eventsSideBySide(page) {
		const {events} = report(), selves = events.map(event => functionOf(event, 'spin').self.weight);

		await page.open('page.html', `event=${events[1].name}`);
		await expectFigures(page, '--event', events[1].name);
		const row = (await page.rows('functions')).find(row => row.Function === 'spin');
		events.forEach((event, i) => assert.equal(row[event.name], `${grouped(selves[i])} (${percent(selves[i], event.weight)})`));
		assert.equal(row.IPC, (selves[1] / selves[0]).toFixed(2));
	},

	async search(page) {
		const [event] = report().events, share = name => percent(functionOf(event, name).total.weight, event.weight);

		await page.open('page.html');
		assert.ok(!await showsMatch(page));
		await page.press('/', ...'^ne+dle$');
		assert.equal(await page.text('matched'), `Matches ${share('needle')}`);
		assert.deepEqual((await page.rows('functions')).map(row => row.Function), ['needle']);
		assert.ok(await showsMatch(page), 'a frame that is too deep to draw is marked');
		await page.press('Enter');
		assert.ok((await page.text('frame')).startsWith(`Match 1 of 1. needle: ${share('needle')}`));
		await page.picture('search');
		await page.open('page.html', 'search=parse(');
		assert.match(await page.text('matched'), /^Matches 0.00% as plain text/);
	},

	async keyboard(page) {
		const visited = new Set();

		await page.open('page.html');
		for (let i = 0; i < 80 && !visited.has('flame'); i++) {
			await page.press('Tab');
			visited.add(await page.run(() => document.activeElement.id));
		}
		for (const id of ['event', 'search', 'timeline', 'thread-count', 'sort Total', 'row spin', 'invert', 'flame'])
			assert.ok(visited.has(id), id);
		await focus(page, 'invert');
		await page.press(' ', 'Tab', 'ArrowDown', 'Enter');
		const [event] = report().events, [hottest] = event.functions;
		const frame = await page.text('frame');
		assert.ok(frame.startsWith(`${hottest.name}: ${percent(hottest.self.weight, event.weight)}`), frame);
		assert.equal(await page.text('function'), hottest.name);
		await page.press('Escape');
		await focus(page, 'timeline');
		await page.press('ArrowRight', 'Shift+ArrowRight', 'Shift+ArrowRight', 'ArrowRight');
		await expectFigures(page, '--time', (await fields(page)).get('time'));
		await focus(page, 'sort Total');
		await page.press('Enter');
		assert.equal((await page.rows('functions'))[0].Total, '100.00%');
		assert.equal(await page.run(() => document.activeElement.id), 'sort Total');
	},

	async narrowAndDark(page) {
		await page.screen(390, 844, 'dark');
		await page.open('page.html', 'function=parse');
		await page.picture('narrow');
		assert.ok(await page.run(() => document.documentElement.scrollWidth <= innerWidth));
		assert.equal(await page.run(() => getComputedStyle(document.body).color), 'rgb(255, 255, 255)');
		await page.click('flame', 0.2, 27);
		assert.deepEqual((await fields(page)).getAll('zoom'), [await page.text('function')]);
		await page.picture('narrow-graph');
		await page.screen(1280, 800, 'dark');
	},

	async twoProfiles(page) {
		const text = bareprof('diff', 'bareprof.pmclog', 'slower.pmclog');

		await page.open('diff.html');
		assert.ok(text.startsWith(await page.text('result')));
		assert.deepEqual((await page.rows('changes')).map(row => [row.Old, row.New, row.Change, row['Of all'], row.Verdict, row['Function (self)']]),
			text.match(/^ +[\d,]+ +[\d,]+ .*/gm).map(row => row.trim().split(/ +/)));
		await expectFigures(page, 'slower.pmclog');
		await page.picture('diff');
		await focus(page, 'side');
		await page.press('ArrowDown');
		await expectFigures(page);
		await page.screen(1280, 800, 'light');
	},

	async memory(page) {
		await page.open('memory.html');
		const rows = await page.rows('memory'), {sharing} = report('memory.pmclog');
		const text = bareprof('report', 'memory.pmclog', '-f', 'memory').match(/^ *[\d.]+% .*/m)[0].trim().split(/ +/);

		assert.deepEqual([rows[0].Lost, rows[0].Loads, rows[0].Stores].map(plain), text.slice(0, 3).map(plain));
		assert.ok(Object.values((await page.rows('sharing'))[0]).some(cell => cell.endsWith(`${sharing.lines[0].address}: ${sharing.lines[0].verdict} sharing`)));
		await page.point('sharing');
		await page.picture('memory');
	},

	async hostileNames(page) {
		const name = report('hostile.pmclog').events[0].functions.find(entry => entry.name.includes('owned')).name;

		for (const file of ['hostile.html', 'hostile-diff.html']) {
			await page.open(file, new URLSearchParams({function: name, search: '<img src=x>|owned'}));
			await page.click('next');
			assert.equal(await page.text('function'), name);
			assert.equal((await page.rows('functions'))[0].Function, name);
			assert.ok((await page.text('lines')).includes('<img'));
			assert.deepEqual(await page.run(() => [document.scripts.length, document.images.length, typeof owned]), [2, 0, 'undefined']);
		}
		await page.open('hostile.svg');
		assert.deepEqual(await page.run(() => [document.querySelectorAll('script').length, typeof owned]), [1, 'undefined']);
	},

	async svgZoomsAndSearches(page) {
		const [event] = report().events;
		const box = name => page.run(name => {
			const group = [...document.querySelectorAll('g')].find(group => group.textContent.startsWith(name + ' ('));
			const {x, y, width} = group.querySelector('rect').getBoundingClientRect();

			return {x: x + width / 2, y: y + 5, width: Math.round(width)};
		}, name);

		await page.open('graph.svg');
		const {width, ...point} = await box('parse');
		await page.drag(point, point);
		assert.deepEqual([(await box('parse')).width, (await box('work')).width], [(await box('all')).width, 0]);
		await page.press('Escape');
		assert.equal((await box('parse')).width, width);
		page.answer = '^(descend|needle)$';
		await page.click('search');
		assert.equal(await page.text('matched'), `Matches ${percent(functionOf(event, 'descend').total.weight, event.weight)}`);
		await page.picture('svg');
	},
});
