/* Builds the lines that describe a run, its samples and its losses. */
#include "tools/report/format/summary.h"

#include <string.h>

#include "tools/lib/grouped.h"
#include "tools/report/profile/rows.h"

#define MAX_COMMAND 200 /* bytes of it that are shown */

const struct fact chain_end_names[CHAIN_ENDS] = {
	[CHAIN_COMPLETE] = {"complete", "complete"},
	[CHAIN_CUT] = {"cut", "cut at 512 frames"},
	[CHAIN_NOT_CODE] = {"not_code", "ended at an address that is not code"},
	[CHAIN_BAD_FRAME] = {"bad_frame", "ended at a bad frame"},
	[CHAIN_NO_STACK] = {"no_stack", "ended at absent stack memory"},
	[CHAIN_BAD_RULE] = {"bad_rule", "ended at unusable call-frame information"},
	[CHAIN_LATE] = {"late", "captured too late"},
};

static const struct loss_count causes[LOSS_CAUSES] = {
	[LOSS_RING_FULL] = {"ring_full", "to a full ring", 0},
	[LOSS_THINNED] = {"thinned", "thinned evenly for a slow link", 0},
	[LOSS_OUTSIDE] = {"outside", "outside the measured program", 0},
	[LOSS_IMPRECISE] = {"imprecise", "with an unusable precise record", 0},
};

static const char *join(const char *list, const char *separator, const char *item)
{
	return list && item ? intern_format("%s%s%s", list, separator, item) : list ?: item;
}

static void add(struct fact **lines, const char *key, const char *value)
{
	if (value)
		arrput(*lines, ((struct fact){key, value}));
}

const char *duration_text(uint64_t nanoseconds)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	double value = (double)nanoseconds;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	return intern_format("%.*g %s", value < 999 ? 3 : 7, value, units[unit]);
}

static const char *describe_command(const struct profile *profile)
{
	const char *command = NULL;

	ARRAY_FOREACH(fact, profile->run.about) {
		if (strcmp(fact->key, "arg") != 0)
			continue;
		bool plain = *fact->value && !strpbrk(fact->value, " \"*;|&<>$");
		command = join(command, " ",
			       plain ? fact->value : intern_format("'%s'", fact->value));
		if (strlen(command) > MAX_COMMAND)
			return intern_format("%s ...", command);
	}
	return command;
}

const char *summary_machine(const struct profile *profile)
{
	const char *cpus = profile_fact(profile, "cpus");
	const char *text = profile_fact(profile, "machine");
	const struct run_facts *run = &profile->run;

	if (!run->is_ours)
		return join(intern_format("FreeBSD hwpmc, log version %u.%u", run->version >> 24,
					  run->version >> 16 & 0xff),
			    ", ", run->cpu_id && *run->cpu_id ? run->cpu_id : NULL);
	if (profile_is_modelled(profile))
		text = join(text, " ", "(emulated: cycles, misses and times are modelled)");
	else if (profile_is_emulated(profile))
		text = join(text, " ", "(emulated: one nanosecond is one instruction)");
	if (cpus && strcmp(cpus, "1") != 0)
		text = join(text, ", ", intern_format("%s CPUs", cpus));
	return text ?: "unknown";
}

struct loss_count *summary_losses(const struct profile *profile)
{
	struct loss_count *losses = NULL, other = {"other", "to other causes", 0};

	for (size_t i = 0; i < LOSS_CAUSES; i++) {
		struct loss_count loss = causes[i];

		loss.samples = profile->run.trailer.lost[i];
		if (loss.key)
			arrput(losses, loss);
		else
			other.samples += loss.samples;
	}
	arrput(losses,
	       ((struct loss_count){"link", "on the serial link", profile->run.link.samples}));
	arrput(losses, other);
	return losses;
}

/* NULL if nothing is known to be lost. */
static const char *describe_losses(const struct profile *profile)
{
	struct loss_count *losses = summary_losses(profile);
	const struct run_facts *run = &profile->run;
	const char *text = NULL;

	ARRAY_FOREACH(loss, losses)
		if (loss->samples)
			text = join(
				text, "; ",
				intern_format("%s %s", grouped(loss->samples).text, loss->phrase));
	arrfree(losses);
	if (run->link.gaps)
		text = join(text, "; ",
			    intern_format("%u gap%s in the stream", run->link.gaps,
					  run->link.gaps > 1 ? "s" : ""));
	else if (run->drop_notices && !run->has_trailer)
		text = join(text, "; ",
			    intern_format("an unknown number, at %s places",
					  grouped(run->drop_notices).text));
	return text;
}

bool summary_is_complete(const struct profile *profile)
{
	return !profile->run.damage && (profile->run.has_trailer || !profile->run.is_ours);
}

struct fact *summary_of_run(const struct profile *profile)
{
	const struct run_facts *run = &profile->run;
	struct fact *lines = NULL;

	add(&lines, "Command", describe_command(profile));
	add(&lines, "Machine", summary_machine(profile));
	add(&lines, "CPU", join(profile_fact(profile, "cpu"), "; ", profile_fact(profile, "pmu")));
	add(&lines, "Clock", profile_fact(profile, "conditions"));
	add(&lines, "Ended", run_end_text(run));
	if (!summary_is_complete(profile))
		add(&lines, "Warning",
		    join("incomplete", ": ", run->damage ?: "the log ends before the run did"));
	add(&lines, "Lost", describe_losses(profile) ?: run->has_trailer ? "none" : "none logged");
	ARRAY_FOREACH(count, profile->counts)
		if (count->pid == NOTE_ALL)
			add(&lines, "Counted",
			    intern_format("%s %s in the whole run", grouped(count->value).text,
					  count->event));
	if (run->trailer.unclaimed_nmis)
		add(&lines, "NMIs",
		    intern_format("%s that no counter claimed",
				  grouped(run->trailer.unclaimed_nmis).text));
	return lines;
}

static const char *describe_samples(const struct sampled_event *event)
{
	const char *text =
		intern_format("%s of %s", grouped(event->total.samples).text, event->name);

	if (event->has_period && event->total.samples)
		text = intern_format("%s, one in %s, %s in all", text,
				     grouped(event->total.weight / event->total.samples).text,
				     grouped(event->total.weight).text);
	if (event->unfiltered > event->total.samples)
		text = intern_format("%s; the filter left out %s", text,
				     grouped(event->unfiltered - event->total.samples).text);
	return text;
}

static const char *describe_chains(const struct sampled_event *event)
{
	uint64_t all = event->total.samples, complete = event->ends[CHAIN_COMPLETE];
	/* Rounded down, so that 100% means all of them. */
	const char *text = intern_format("%.2f%% complete", percent(complete * 10000 / all, 10000));

	for (size_t end = CHAIN_COMPLETE + 1; end < CHAIN_ENDS; end++)
		if (event->ends[end])
			text = intern_format("%s; %s %s", text, grouped(event->ends[end]).text,
					     chain_end_names[end].value);
	return text;
}

struct fact *summary_of_event(const struct profile *profile, uint32_t index)
{
	const struct sampled_event *event = &profile->events[index];
	struct fact *lines = NULL;

	add(&lines, "Samples", describe_samples(event));
	if (profile->run.is_ours && event->has_callers && event->total.samples)
		add(&lines, "Chains", describe_chains(event));
	return lines;
}

struct fact *summary_of(const struct profile *profile, uint32_t event)
{
	struct fact *lines = summary_of_run(profile), *more = summary_of_event(profile, event);

	ARRAY_FOREACH(line, more)
		arrput(lines, *line);
	arrfree(more);
	return lines;
}

void summary_print(FILE *out, const char *prefix, struct fact *lines)
{
	ARRAY_FOREACH(line, lines)
		fprintf(out, "%s%s:%*s %s\n", prefix, line->key,
			(int)(strlen("Command") - strlen(line->key)), "", line->value);
	arrfree(lines);
}

void summary_warn(const struct profile *profile)
{
	const char *losses = describe_losses(profile);

	if (!summary_is_complete(profile) && !profile->run.damage)
		say("the profile is incomplete: the log ends before the run did");
	if (losses)
		say("samples were lost: %s", losses);
}
