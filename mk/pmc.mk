# The parts of the PMU drivers that decide, and touch no hardware.
PORTABLE += $(addprefix drivers/pmc/,caps.c models.c derived.c constraint.c extra.c lbr_format.c \
	pebs_format.c ibs_format.c)
TEST_PACKAGES += bochs bochs-term bochsbios vgabios
