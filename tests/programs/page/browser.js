// Drives Chromium over its debugging pipe, with real pointer and keyboard events.
'use strict';
const assert = require('node:assert/strict');
const {spawn} = require('node:child_process');
const fs = require('node:fs');

const KEY_CODES = {Tab: 9, Enter: 13, Escape: 27, ' ': 32, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, '/': 191};
const SHIFT = 8;

class Browser {
	errors = [];
	answer = ''; // to any prompt
	#pending = new Map();
	#count = 0;
	#session;
	#onLoad;

	async start() {
		const options = ['--headless', '--disable-gpu', '--no-first-run', '--disable-sync', '--disable-background-networking',
			'--disable-component-update', '--remote-debugging-pipe', `--user-data-dir=${process.cwd()}/browser`];
		let rest = '';

		this.child = spawn('chromium', process.getuid() ? options : [...options, '--no-sandbox'],
			{stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
		this.child.stdio[4].setEncoding('utf8').on('data', text => {
			const messages = (rest + text).split('\0');

			rest = messages.pop();
			messages.forEach(message => this.#receive(JSON.parse(message)));
		});
		const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
		this.#session = (await this.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
		await this.send('Page.enable');
		await this.send('Runtime.enable');
		await this.send('Emulation.setFocusEmulationEnabled', {enabled: true});
		await this.screen(1280, 800, 'light');
	}

	#receive({id, method, params, result, error}) {
		if (method === 'Page.loadEventFired')
			this.#onLoad?.();
		else if (method === 'Runtime.exceptionThrown')
			this.errors.push(params.exceptionDetails.exception.description);
		else if (method === 'Page.javascriptDialogOpening')
			this.send('Page.handleJavaScriptDialog', {accept: true, promptText: this.answer});
		else if (id)
			this.#pending.get(id)[error ? 'reject' : 'resolve'](result ?? new Error(error.message));
	}

	send(method, params = {}) {
		const id = ++this.#count;

		this.child.stdio[3].write(JSON.stringify({id, method, params, sessionId: this.#session}) + '\0');
		return new Promise((resolve, reject) => this.#pending.set(id, {resolve, reject}));
	}

	async screen(width, height, scheme) {
		await this.send('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
		await this.send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value: scheme}]});
	}

	async load(method, params) {
		await Promise.all([new Promise(resolve => this.#onLoad = resolve), this.send(method, params)]);
		await this.settle();
	}

	// Waits for any redraw that the page has put off, so that a check sees what a user would.
	settle() {
		return this.run(() => new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve))));
	}

	// The query differs each time, so that the page is loaded anew.
	open(file, fields = '') {
		return this.load('Page.navigate', {url: `file://${process.cwd()}/${file}?${this.#count}#${fields}`});
	}

	// Runs a function in the page, and returns its result.
	async run(code, ...values) {
		const {result, exceptionDetails} = await this.send('Runtime.evaluate',
			{expression: `(${code})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true});

		assert.ok(!exceptionDetails, result.description);
		return result.value;
	}

	text(id) {
		return this.run(id => document.getElementById(id).textContent, id);
	}

	// Returns the rows of a table, each with its cells under their headings.
	rows(id) {
		return this.run(id => {
			const [head, ...rows] = document.getElementById(id).querySelectorAll('tr');

			return rows.map(row => Object.fromEntries([...row.cells].map((cell, i) => [head.cells[i].textContent, cell.textContent])));
		}, id);
	}

	// Returns the point that lies this part of the way across an element.
	point(id, part = 0.5, down = 8) {
		return this.run((id, part, down) => {
			document.getElementById(id).scrollIntoView({block: 'nearest'});
			const {left, top, width} = document.getElementById(id).getBoundingClientRect();

			return {x: left + part * width, y: top + down};
		}, id, part, down);
	}

	async drag(from, to) {
		for (const [type, point] of [['mousePressed', from], ...from === to ? [] : [['mouseMoved', to]], ['mouseReleased', to]])
			await this.send('Input.dispatchMouseEvent', {type, ...point, button: 'left', clickCount: 1});
	}

	async click(...where) {
		const point = await this.point(...where);

		await this.drag(point, point);
	}

	async press(...keys) {
		for (const name of keys) {
			const key = name.replace('Shift+', ''), text = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;
			const event = {key, windowsVirtualKeyCode: KEY_CODES[key], modifiers: key === name ? 0 : SHIFT};

			await this.send('Input.dispatchKeyEvent', {type: 'keyDown', text, ...event});
			await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
			await this.settle();
		}
	}

	// Keeps a picture if SCREENSHOTS names a folder.
	async picture(name) {
		if (process.env.SCREENSHOTS)
			fs.writeFileSync(`${process.env.SCREENSHOTS}/${name}.png`, (await this.send('Page.captureScreenshot')).data, 'base64');
	}
}

// Runs each check in one browser. An uncaught error in a page fails its check.
module.exports = async checks => {
	const browser = new Browser();

	await browser.start();
	for (const [name, check] of Object.entries(checks)) {
		try {
			await check(browser);
			assert.deepEqual(browser.errors.splice(0), []);
		} catch (error) {
			console.error(`${name}: ${error.stack}`, ...browser.errors.splice(0));
			process.exitCode = 1;
		}
	}
	browser.child.stdio[3].end();
};
