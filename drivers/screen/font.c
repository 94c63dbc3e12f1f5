/* The shapes of the printable ASCII characters. */
#include "drivers/screen/font.h"

/* Each glyph lists its rows from the top, as base-32 digits whose highest bit is the left dot. */
static const char glyphs['~' - ' ' + 1][FONT_HEIGHT + 1] = {
	"00000000", "44444040", "aaa00000", "aavavaa0",
	"4fke5u40", "op248j30", "cik8lid0", "44800000", /* space to ' */
	"24888420", "84222480", "04lel400", "044v4400",
	"00000448", "000v0000", "00000cc0", "11248gg0", /* ( to / */
	"ehjlphe0", "4c4444e0", "eh1248v0", "eh161he0",
	"26aiv220", "vgu11he0", "68guhhe0", "v1248880", /* 0 to 7 */
	"ehhehhe0", "ehhf12c0", "00400400", "00400448",
	"248g8420", "00v0v000", "84212480", "eh124040", /* 8 to ? */
	"ehnlngf0", "4ahhvhh0", "uhhuhhu0", "ehggghe0",
	"uhhhhhu0", "vgguggv0", "vgguggg0", "ehgjhhf0", /* @ to G */
	"hhhvhhh0", "e44444e0", "11111he0", "hikokih0",
	"ggggggv0", "hrllhhh0", "hppljjh0", "ehhhhhe0", /* H to O */
	"uhhuggg0", "ehhhlid0", "uhhukih0", "ehge1he0",
	"v4444440", "hhhhhhe0", "hhhaa440", "hhhllrh0", /* P to W */
	"hha4ahh0", "hha44440", "v1248gv0", "e88888e0",
	"gg842110", "e22222e0", "4ah00000", "0000000v", /* X to _ */
	"84000000", "00e1fhf0", "gguhhhu0", "00fgggf0",
	"11fhhhf0", "00ehvge0", "68u88880", "00fhhf1e", /* ` to g */
	"gguhhhh0", "40c444e0", "206222ic", "ggikoki0",
	"c44444e0", "00qllll0", "00uhhhh0", "00ehhhe0", /* h to o */
	"00uhhugg", "00fhhf11", "00mpggg0", "00fge1u0",
	"88u88860", "00hhhhf0", "00hhaa40", "00hllla0", /* p to w */
	"00ha4ah0", "00hhhf1e", "00v248v0", "34484430",
	"44444440", "o44244o0", "008l2000", /* x to ~ */
};

bool font_has_dot(char c, uint32_t x, uint32_t y)
{
	char digit = glyphs[c - ' '][y];
	int row = digit <= '9' ? digit - '0' : digit - 'a' + 10;

	return row >> (FONT_WIDTH - 1 - x) & 1;
}
