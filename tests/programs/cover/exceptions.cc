/* Exceptions pass through frames with destructors, and are caught at different depths. */
#include <cstdio>
#include <stdexcept>

static volatile int destroyed;

struct guard {
	~guard()
	{
		destroyed = destroyed + 1;
	}
};

namespace nest
{
__attribute__((noinline, used)) int descend(int depth)
{
	guard here;

	if (!depth)
		throw std::runtime_error("bottom");
	return descend(depth - 1) + 1;
}
} // namespace nest

int main()
{
	int caught = 0;

	for (int depth = 0; depth < 4; depth++) {
		try {
			nest::descend(depth);
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
	std::printf("%d %d\n", caught, destroyed);
	return 0;
}
