/*
 * Loads each library in turn, prints where its function of the same name is, runs and unloads it.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments)
{
	for (int i = 1; i < count; i++) {
		void *library = dlopen(arguments[i], RTLD_NOW);

		if (!library)
			return 1;
		void (*work)(long) = (void (*)(long))dlsym(library, strrchr(arguments[i], '/') + 1);

		printf("%p\n", (void *)work);
		work(5000000L * i);
		dlclose(library);
	}
	return 0;
}
