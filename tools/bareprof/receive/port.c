/* Opens serial devices with libserialport, and pseudo-terminals with termios. */
#include "tools/bareprof/receive/port.h"

#include <errno.h>
#include <fcntl.h>
#include <libserialport.h>
#include <linux/major.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

/* libserialport refuses pseudo-terminals, because they have no modem lines. */
static bool open_pseudo_terminal(struct port *port, const char *path)
{
	struct termios modes;

	port->file = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (port->file < 0 || tcgetattr(port->file, &modes) != 0)
		return false;
	cfmakeraw(&modes);
	return tcsetattr(port->file, TCSANOW, &modes) == 0;
}

static bool open_device(struct port *port, const char *path, uint32_t baud)
{
	char *real = realpath(path, NULL);
	enum sp_return result = real ? sp_get_port_by_name(real, &port->device) : SP_ERR_FAIL;

	free(real);
	if (result == SP_ERR_ARG)
		errno = ENOTTY;
	return result == SP_OK && sp_open(port->device, SP_MODE_READ_WRITE) == SP_OK &&
	       sp_set_baudrate(port->device, (int)baud) == SP_OK &&
	       sp_set_bits(port->device, 8) == SP_OK &&
	       sp_set_parity(port->device, SP_PARITY_NONE) == SP_OK &&
	       sp_set_stopbits(port->device, 1) == SP_OK &&
	       sp_set_flowcontrol(port->device, SP_FLOWCONTROL_NONE) == SP_OK &&
	       sp_get_port_handle(port->device, &port->file) == SP_OK;
}

bool port_open(struct port *port, const char *path, uint32_t baud)
{
	struct stat status;

	*port = (struct port){.file = -1};
	if (stat(path, &status) != 0)
		return false;
	bool opened = major(status.st_rdev) == UNIX98_PTY_SLAVE_MAJOR
			      ? open_pseudo_terminal(port, path)
			      : open_device(port, path, baud);
	int cause = errno;

	if (!opened)
		port_close(port);
	errno = cause;
	return opened;
}

void port_close(struct port *port)
{
	if (port->device) {
		sp_close(port->device);
		sp_free_port(port->device);
	} else if (port->file >= 0) {
		close(port->file);
	}
	*port = (struct port){.file = -1};
}
