/* A parallel sum. */
#include <stdio.h>

int main(void)
{
	long sum = 0;

#pragma omp parallel for reduction(+ : sum)
	for (long i = 0; i < 2000000; i++)
		sum += i * i % 7;
	printf("%ld\n", sum);
	return 0;
}
