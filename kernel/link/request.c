/* A request is a fixed prefix and a letter. Input follows with a 16-bit size and the data. */
#include "kernel/link/request.h"

/* The positions of bytes within a request. */
enum {
	LETTER = sizeof(WIRE_REQUEST) - 1,
	SIZE_LOW,
	SIZE_HIGH,
	DATA
};

static enum request_kind read_input(struct request *request, uint32_t position, uint8_t byte)
{
	if (position == SIZE_LOW)
		request->size = byte;
	else if (position == SIZE_HIGH)
		request->size |= (uint32_t)byte << 8;
	else if (request->input)
		request->input[position - DATA] = byte;
	if (request->size > WIRE_MAX_INPUT) {
		request->position = 0;
	} else if (request->position == DATA + request->size) {
		request->position = 0;
		request->has_input = true;
		return REQUEST_INPUT;
	}
	return REQUEST_NONE;
}

enum request_kind request_read(struct request *request, uint8_t byte)
{
	uint32_t position = request->position++;

	if (position > LETTER)
		return read_input(request, position, byte);
	if (position < LETTER ? byte == (uint8_t)WIRE_REQUEST[position]
			      : byte == WIRE_REQUEST_INPUT)
		return REQUEST_NONE;
	request->position = byte == (uint8_t)WIRE_REQUEST[0];
	return position == LETTER && byte == WIRE_REQUEST_STOP ? REQUEST_STOP : REQUEST_NONE;
}

void request_expect_input(struct request *request, uint8_t buffer[WIRE_MAX_INPUT])
{
	request->has_input = false;
	request->input = buffer;
}

size_t request_take_input(struct request *request)
{
	request->input = NULL;
	return request->has_input ? request->size : 0;
}
