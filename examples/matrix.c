/*
 * Adds up a matrix twice, by rows and by columns. The two functions run equally many instructions,
 * but the second misses the caches and the TLB at nearly every load. `make demo` profiles this.
 */
#include <stdio.h>
#include <string.h>

#define SIZE 2048

static volatile int matrix[SIZE][SIZE];

__attribute__((noinline)) static long sum_by_rows(void)
{
	long sum = 0;

	for (int row = 0; row < SIZE; row++)
		for (int column = 0; column < SIZE; column++)
			sum += matrix[row][column];
	return sum;
}

__attribute__((noinline)) static long sum_by_columns(void)
{
	long sum = 0;

	for (int column = 0; column < SIZE; column++)
		for (int row = 0; row < SIZE; row++)
			sum += matrix[row][column];
	return sum;
}

int main(void)
{
	memset((void *)matrix, 1, sizeof(matrix));
	printf("%ld %ld\n", sum_by_rows(), sum_by_columns());
	return 0;
}
