/* Calls a library function so short that its stub in the linkage table takes many samples. */
#include <string.h>

int main(void)
{
	const char *volatile text = "";
	size_t sum = 0;

	for (int i = 0; i < 300000; i++)
		sum += strlen(text);
	return sum != 0;
}
