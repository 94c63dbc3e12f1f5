// Lays out the frames of the flame graph. Only those that can be seen are worked out.

const MOST_LEVELS = 48;    // below the frame that is zoomed to
const MOST_ANCESTORS = 6;  // above it, besides the root
const NARROWEST = 2;       // pixels

// Returns the function at this distance from the graph's root, or -1 if the chain is shorter.
function functionAt(chain, depth) {
	const {starts, functions} = view.profile.chains, first = starts[chain], end = starts[chain + 1];

	return depth >= end - first ? -1 : functions[view.invert ? first + depth : end - 1 - depth];
}

// Divides a frame's chains among its children, which are in order of name.
function childrenOf(parent, {samples, weights}) {
	const children = new Map(), depth = parent.depth + 1;
	let child;

	for (const chain of parent.chains) {
		const index = functionAt(chain, parent.depth);

		if (index < 0)
			continue;
		if (child?.index !== index)
			child = children.get(index);
		if (!child)
			children.set(index, child = {index, entry: view.profile.functions[index], parent, depth, chains: [], samples: 0, weight: 0, x: 0, width: 0});
		child.chains.push(chain);
		child.samples += samples[chain];
		child.weight += weights[chain];
	}
	return [...children.values()].sort((a, b) => a.entry.name < b.entry.name ? -1 : 1);
}

// Returns the frames from the root to the zoom, as far as the selected samples have that path.
function followZoom(sums) {
	const path = [{entry: {name: '[all]', kind: 'other'}, depth: 0, chains: sums.used, samples: sums.allSamples, weight: sums.allWeight}];

	for (const name of view.zoom) {
		const child = childrenOf(path.at(-1), sums).find(frame => frame.entry.name === name);

		if (!child)
			break;
		path.push(child);
	}
	return path;
}

function holdsMatch(frame, found) {
	return frame.chains.some(chain => {
		for (let depth = frame.depth - 1, index; found.chains[chain] && (index = functionAt(chain, depth)) >= 0; depth++)
			if (found.functions[index])
				return true;
		return false;
	});
}

// Returns rows of frames, and a mark for each frame that holds a match but is too narrow or too deep to draw.
function layOut(sums, found, width) {
	const path = followZoom(sums), zoom = path.at(-1), marks = [];
	const rows = path.filter((frame, depth) => !depth || zoom.depth - depth <= MOST_ANCESTORS)
		.map(frame => [Object.assign(frame, {x: 0, width, isAbove: frame !== zoom})]);
	let isCut = false;

	if (rows.length < path.length)
		path[0].label = `[all], and frames that are not drawn (${path.length - rows.length})`;
	for (let level = 0; rows.at(-1).length; level++) {
		const row = [];

		for (const parent of rows.at(-1)) {
			let x = parent.x;

			for (const child of childrenOf(parent, sums)) {
				child.x = x;
				child.width = width * child.weight / zoom.weight;
				x += child.width;
				isCut ||= level === MOST_LEVELS;
				if (child.width >= NARROWEST && level < MOST_LEVELS)
					row.push(child);
				else if (found && holdsMatch(child, found))
					marks.push(Object.assign(child, {row: rows.length}));
			}
		}
		rows.push(row);
	}
	return {rows, zoom, marks, isCut, weight: sums.allWeight};
}
