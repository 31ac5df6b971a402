package blockkit

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// formatDate fills in Slack's date tokens for a reader in UTC. The relative
// tokens give the full date, so that a layout does not depend on the clock.
func formatDate(seconds int64, format string) string {
	t := time.Unix(seconds, 0).UTC()
	return strings.NewReplacer(
		"{date_num}", t.Format(time.DateOnly),
		"{date_slash}", t.Format("01/02/2006"),
		"{date}", t.Format("January 2, 2006"),
		"{date_pretty}", t.Format("January 2, 2006"),
		"{date_short}", t.Format("Jan 2, 2006"),
		"{date_short_pretty}", t.Format("Jan 2, 2006"),
		"{date_long}", t.Format("Monday, January 2, 2006"),
		"{date_long_full}", t.Format("January 2, 2006"),
		"{date_long_pretty}", t.Format("Monday, January 2, 2006"),
		"{day_divider_pretty}", t.Format("Monday, January 2"),
		"{time}", t.Format("3:04 PM"),
		"{time_secs}", t.Format("3:04:05 PM"),
		"{ago}", t.Format("Jan 2, 3:04 PM"),
	).Replace(format)
}

var shortcode = regexp.MustCompile(`:[a-z0-9_+-]+:`)

// withEmoji replaces the shortcodes it knows and, like Slack, leaves the rest.
func withEmoji(text string) string {
	return shortcode.ReplaceAllStringFunc(text, func(code string) string {
		return cmp.Or(emoji[strings.Trim(code, ":")], code)
	})
}

var emoji = map[string]string{
	"arrows_counterclockwise": "🔄",
	"eye":                     "👁️",
	"eyes":                    "👀",
	"gear":                    "⚙️",
	"heavy_check_mark":        "✔️",
	"hourglass":               "⌛",
	"hourglass_flowing_sand":  "⏳",
	"information_source":      "ℹ️",
	"large_green_circle":      "🟢",
	"large_yellow_circle":     "🟡",
	"lock":                    "🔒",
	"mag":                     "🔍",
	"no_entry":                "⛔",
	"no_entry_sign":           "🚫",
	"octagonal_sign":          "🛑",
	"raised_hand":             "✋",
	"red_circle":              "🔴",
	"rocket":                  "🚀",
	"rotating_light":          "🚨",
	"snowflake":               "❄️",
	"unlock":                  "🔓",
	"warning":                 "⚠️",
	"wastebasket":             "🗑️",
	"white_check_mark":        "✅",
	"x":                       "❌",
}
