// Throws through several frames, in a thread.
#include <iostream>
#include <stdexcept>
#include <thread>

static int descend(int depth)
{
	if (depth == 0)
		throw std::runtime_error("bottom");
	return descend(depth - 1) + 1;
}

int main()
{
	int caught = 0;

	std::thread([&] {
		for (int i = 0; i < 500; i++) {
			try {
				descend(i % 7);
			} catch (const std::exception &) {
				caught++;
			}
		}
	}).join();
	std::cout << caught << '\n';
}
