// Finds the functions that match the search, and zooms to their frames one after another.

// Returns a mark for each function and each chain, or null if nothing is searched for.
function findMatches() {
	let matches = name => name.toLowerCase().includes(view.search.toLowerCase()), note = '';

	if (!view.search)
		return null;
	try {
		const pattern = new RegExp(view.search, 'i');
		matches = name => pattern.test(name);
	} catch {
		note = ' as plain text, since this is no regular expression';
	}
	const functions = Uint8Array.from(view.profile.functions, entry => matches(entry.name));
	return {functions, chains: chainsThrough(functions), note};
}

// Returns the path to the first matching frame of each chain, without repeats and heaviest first.
function matchingPaths(sums, found) {
	const weights = new Map();

	for (const chain of sums.used.filter(chain => found.chains[chain])) {
		const path = [functionAt(chain, 0)];

		while (!found.functions[path.at(-1)])
			path.push(functionAt(chain, path.length));
		weights.set(path.join(), (weights.get(path.join()) ?? 0) + sums.weights[chain]);
	}
	return [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a));
}

function zoomToNextMatch(sums, found) {
	const {functions, byName} = view.profile, paths = matchingPaths(sums, found);
	const next = (paths.indexOf(view.zoom.map(name => byName.get(name)?.index).join()) + 1) % paths.length;

	changeView({zoom: paths[next].split(',').map(index => functions[index].name)});
	byId('frame').textContent = `Match ${next + 1} of ${grouped(paths.length)}. ${byId('frame').textContent}`;
	byId('frame').scrollIntoView({block: 'center'});
}

function drawSearch(sums, found) {
	const weight = found && total(sums.used.map(chain => found.chains[chain] * sums.weights[chain]));

	if (byId('search').value !== view.search)
		byId('search').value = view.search;
	byId('matched').textContent = found ? `Matches ${percent(weight, sums.allWeight)}${found.note}` : '';
	byId('next').disabled = !weight;
	byId('next').onclick = () => zoomToNextMatch(sums, found);
}

// Typing a word is one step for Back.
byId('search').oninput = ({target}) => changeView({search: target.value || null}, Boolean(view.search && target.value));
byId('search').onkeydown = ({key}) => key !== 'Enter' || byId('next').click();
addEventListener('keydown', event => {
	if (event.key === '/' && event.target !== byId('search')) {
		event.preventDefault();
		byId('search').select();
		byId('search').focus();
	}
});
