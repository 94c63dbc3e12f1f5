/* A request is a fixed prefix and a letter. */
#include "kernel/link/request.h"

#define LETTER (sizeof(WIRE_REQUEST) - 1) /* its position */

enum request_kind request_read(struct request *request, uint8_t byte)
{
	uint32_t position = request->position++;

	if (position < LETTER && byte == (uint8_t)WIRE_REQUEST[position])
		return REQUEST_NONE;
	request->position = byte == (uint8_t)WIRE_REQUEST[0];
	return position == LETTER && byte == WIRE_REQUEST_STOP ? REQUEST_STOP : REQUEST_NONE;
}
