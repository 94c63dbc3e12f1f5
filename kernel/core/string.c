/* The part of <string.h> that the kernel uses. Whole words are moved where there are any. */
#include <string.h>

#include "common/base.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	void *next = to;
	size_t count = size / 8;

	__asm__ volatile("rep movsq" : "+D"(next), "+S"(from), "+c"(count) : : "memory");
	count = size % 8;
	if (count)
		__asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(count) : : "memory");
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	uint64_t word = (uint8_t)byte * UINT64_C(0x0101010101010101);
	void *next = to;
	size_t count = size / 8;

	__asm__ volatile("rep stosq" : "+D"(next), "+c"(count) : "a"(word) : "memory");
	count = size % 8;
	if (count)
		__asm__ volatile("rep stosb" : "+D"(next), "+c"(count) : "a"(word) : "memory");
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	volatile char *target = to;
	const char *source = from;

	if ((uintptr_t)to - (uintptr_t)from >= size)
		return memcpy(to, from, size);
	while (size--)
		target[size] = source[size];
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	for (const uint8_t *a = left, *b = right; size; a++, b++, size--)
		if (*a != *b)
			return *a - *b;
	return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
	for (const char *at = bytes; size; at++, size--)
		if (*at == (char)wanted)
			return (void *)at;
	return NULL;
}

size_t strnlen(const char *text, size_t limit)
{
	size_t length = 0;

	while (length < limit && text[length])
		length++;
	return length;
}

size_t strlen(const char *text)
{
	return strnlen(text, PTRDIFF_MAX);
}

int strncmp(const char *left, const char *right, size_t limit)
{
	for (; limit && *left && *left == *right; limit--) {
		left++;
		right++;
	}
	return limit ? (uint8_t)*left - (uint8_t)*right : 0;
}

int strcmp(const char *left, const char *right)
{
	return strncmp(left, right, PTRDIFF_MAX);
}

char *strchr(const char *text, int wanted)
{
	for (; *text != (char)wanted; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

char *strrchr(const char *text, int wanted)
{
	const char *last = NULL;

	do {
		if (*text == (char)wanted)
			last = text;
	} while (*text++);
	return (char *)last;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
