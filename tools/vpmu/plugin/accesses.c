/* The callbacks after each access to memory. Their `data` is the instruction's index in its block.
 */
#include <dlfcn.h>

#include "tools/vpmu/plugin/cpu.h"
#include "tools/vpmu/plugin/overflow.h"

#define SLOW_STRING_CYCLES 2 /* for each element */

/*
 * QEMU's description of an access. Its layout differs between versions, and asking QEMU for its
 * fields would double a callback's cost. So QEMU is asked at start-up: which bit marks a store, and
 * which size each value of the low byte means.
 */
#define INFO_SIZE(info)  sizes[(uint8_t)(info)]
#define INFO_KIND(info)  ((info)&store_bit ? ACCESS_STORE : ACCESS_LOAD)
#define LOADS_AND_STORES 3

typedef void qemu_access_fn(unsigned cpu_index, uint32_t info, uint64_t address, void *data);

void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_access_fn *function,
				      enum qemu_plugin_cb_flags flags, int directions, void *data);
void *qemu_plugin_get_hwaddr(uint32_t info, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const void *hwaddr);
unsigned qemu_plugin_mem_size_shift(uint32_t info);
bool qemu_plugin_mem_is_store(uint32_t info);

static uint8_t sizes[UINT8_MAX + 1];
static uint32_t store_bit;

struct request {
	size_t index;
	uint64_t address;
	uint32_t info;
	enum access_kind kind;
	void *host_address;
};

#define REQUEST(kind) \
	(&(struct request){(size_t)data, address, info, kind, __builtin_return_address(0)})

/*
 * An instruction can start again after a load, or after a store if it does nothing else. QEMU can
 * abandon it only from translated code, which belongs to no file, and a device must not see it
 * twice.
 */
static bool can_stop(const struct cpu *cpu, const struct request *request)
{
	enum memory_use use = cpu->block->steps[request->index].memory;
	Dl_info file;

	if (request->index == 0 && cpu_instructions(cpu) == cpu->timing.spared)
		return false;
	return (INFO_KIND(request->info) == ACCESS_LOAD || use == MEMORY_STORE) &&
	       use < MEMORY_FAST_STRING && !dladdr(request->host_address, &file) &&
	       !qemu_plugin_hwaddr_is_io(qemu_plugin_get_hwaddr(request->info, request->address));
}

/* The instruction cannot retire before `time`. If a counter overflows by then, this stops it. */
static void stop_if_due(struct cpu *cpu, const struct request *request, uint64_t time)
{
	if (likely(!overflow_is_due(&cpu->timing, time)))
		return;
	tracing_blame(cpu);
	if (!can_stop(cpu, request))
		return;
	pipeline_wait(cpu->timing.pipeline, time);
	cpu->timing.stopped_at = cpu->start + cpu->block->steps[request->index].offset;
	tcg_raise(cpu->state, VECTOR_PLUGIN, request->host_address);
}

static bool may_use(const struct shortcut *shortcut, enum access_kind kind)
{
	return shortcut && (kind == ACCESS_LOAD || shortcut->writable);
}

/* Returns the place in L1D of the line that holds `address`. */
static size_t access_line(struct cpu *cpu, const struct request *request, uint64_t address)
{
	struct pipeline *pipeline = cpu->timing.pipeline;
	const struct step *step = &cpu->block->steps[request->index];
	const struct shortcut *shortcut = shortcut_use(&pipeline->hierarchy.data, address, address);
	struct access *access = &cpu->timing.access;

	if (may_use(shortcut, request->kind))
		return shortcut->place;
	*access = (struct access){.kind = request->kind,
				  .address = address,
				  .instruction = cpu->start + step->offset};
	timing_catch_up(cpu, request->index);

	struct completion completion = pipeline_access(pipeline, access, step->address);
	bool awaits_data = request->kind != ACCESS_STORE && step->memory < MEMORY_FAST_STRING;
	if (unlikely(cpu->tracing.is_on))
		tracing_miss(cpu);
	if (!awaits_data)
		pipeline_wait(pipeline, completion.started);
	stop_if_due(cpu, request, awaits_data ? completion.arrived : completion.started);
	return access->place;
}

/* QEMU repeats an access to a device outside any block, and so does the delivery of an exception.
 */
static bool is_in_block(const struct cpu *cpu, size_t index)
{
	return index < cpu->block->instructions && cpu->block->steps[index].memory != MEMORY_NONE;
}

__attribute__((noinline)) static size_t access_slowly(struct cpu *cpu,
						      const struct request *request)
{
	const uint64_t *lines = &cpu->timing.pipeline->ready[READY_LINES];
	uint64_t last = request->address + INFO_SIZE(request->info) - 1;

	if (!is_in_block(cpu, request->index))
		return 0;
	size_t place = access_line(cpu, request, request->address);
	if (last >> LINE_SHIFT == request->address >> LINE_SHIFT)
		return place;
	size_t second = access_line(cpu, request, align_down(last, LINE_SIZE));
	return lines[second] > lines[place] ? second : place;
}

ALWAYS_INLINE void link(struct pipeline *pipeline, const struct request *request, size_t place)
{
	if (request->kind == ACCESS_STORE)
		pipeline_link_store(pipeline, request->index, request->address);
	else
		pipeline_link_load(pipeline, request->index, request->address, place);
}

/* It takes the request in pieces, so that its callers need no stack frame. */
__attribute__((noinline)) static void follow_slowly(enum access_kind kind, uint32_t info,
						    uint64_t address, size_t index,
						    void *host_address)
{
	struct request request = {index, address, info, kind, host_address};

	link(this_cpu->timing.pipeline, &request, access_slowly(this_cpu, &request));
}

ALWAYS_INLINE void follow(const struct request *request)
{
	struct pipeline *pipeline = this_cpu->timing.pipeline;
	const struct shortcut *shortcut =
		shortcut_use(&pipeline->hierarchy.data, request->address,
			     request->address + INFO_SIZE(request->info) - 1);

	if (likely(may_use(shortcut, request->kind)))
		link(pipeline, request, shortcut->place);
	else
		follow_slowly(request->kind, request->info, request->address, request->index,
			      request->host_address);
}

static void on_load(unsigned cpu_index, uint32_t info, uint64_t address, void *data)
{
	(void)cpu_index;
	follow(REQUEST(ACCESS_LOAD));
}

static void on_store(unsigned cpu_index, uint32_t info, uint64_t address, void *data)
{
	(void)cpu_index;
	follow(REQUEST(ACCESS_STORE));
}

static void on_update(unsigned cpu_index, uint32_t info, uint64_t address, void *data)
{
	(void)cpu_index;
	if (INFO_KIND(info) == ACCESS_LOAD)
		follow(REQUEST(ACCESS_UPDATE));
	else
		pipeline_link_store(this_cpu->timing.pipeline, (size_t)data, address);
}

/* A locked instruction waits for all that came before it, and holds up all that follows. */
static void lock(struct cpu *cpu, const struct request *request)
{
	struct pipeline *pipeline = cpu->timing.pipeline;

	timing_catch_up(cpu, request->index);
	pipeline_drain(pipeline, 0);

	uint64_t arrived = pipeline->ready[READY_LINES + access_slowly(cpu, request)];
	uint64_t time = max_u64(arrived, pipeline->retired) +
			pipeline->cycles[pipeline->uarch->work[WORK_LOCKED] -
					 pipeline->uarch->latency[SOURCE_L1]];
	stop_if_due(cpu, request, time);
	pipeline_drain(pipeline, time);
	link(pipeline, request, cpu->timing.access.place);
}

ALWAYS_INLINE void follow_string(const struct request *request, bool is_fast)
{
	struct pipeline *pipeline = this_cpu->timing.pipeline;

	if (!is_fast)
		pipeline_stall(pipeline, pipeline->cycles[SLOW_STRING_CYCLES]);
	else if (request->kind == ACCESS_STORE &&
		 request->address % STRING_BYTES_PER_CYCLE < INFO_SIZE(request->info))
		pipeline_stall(pipeline, pipeline->cycles[1]);
	follow(request);
}

static void on_fast_string(unsigned cpu_index, uint32_t info, uint64_t address, void *data)
{
	(void)cpu_index;
	this_cpu->timing.rep = (struct rep_round){info, INFO_SIZE(info)};
	follow_string(REQUEST(INFO_KIND(info)), true);
}

static void on_slow_string(unsigned cpu_index, uint32_t info, uint64_t address, void *data)
{
	(void)cpu_index;
	follow_string(REQUEST(ACCESS_LOAD), false);
}

/* For the rarer kinds of instruction, and for any that is alone in its block. */
static void on_any_access(unsigned cpu_index, uint32_t info, uint64_t address, void *data)
{
	struct cpu *cpu = this_cpu;
	struct pipeline *pipeline = cpu->timing.pipeline;
	struct request *request = REQUEST(INFO_KIND(info));

	(void)cpu_index;
	if (!is_in_block(cpu, request->index))
		return;
	enum memory_use use = cpu->block->steps[request->index].memory;
	if (use == MEMORY_UPDATE || use == MEMORY_LOCKED) {
		/* With a thread for each CPU, QEMU 7.2 reports only a locked instruction's store.
		 */
		bool has_loaded = cpu->timing.is_updating;

		cpu->timing.is_updating = request->kind == ACCESS_LOAD;
		if (has_loaded && request->kind == ACCESS_STORE) {
			link(pipeline, request, 0);
			return;
		}
		request->kind = ACCESS_UPDATE;
	}
	cpu->timing.access = (struct access){
		.kind = request->kind,
		.address = address,
		.instruction = cpu->start + cpu->block->steps[request->index].offset,
		.latency = pipeline->uarch->latency[SOURCE_L1]};
	cpu->tracing.access_size = INFO_SIZE(info);
	if (use == MEMORY_LOCKED)
		lock(cpu, request);
	else if (use != MEMORY_STACK)
		follow(request);
}

static uint64_t value_of(struct cpu *cpu, uint8_t operand)
{
	return operand == OPERAND_NONE
		       ? 0
		       : x86_registers(cpu->state)[(operand - OPERAND_GENERAL) % 16];
}

static void before_prefetch(unsigned cpu_index, void *data)
{
	struct cpu *cpu = this_cpu;
	struct pipeline *pipeline = cpu->timing.pipeline;
	const struct step *step = &cpu->block->steps[(size_t)data];
	struct access access = {
		.kind = ACCESS_LOAD,
		.instruction = cpu->start + step->offset,
		.address = value_of(cpu, step->address[0]) +
			   value_of(cpu, step->address[1]) * step->scale +
			   (uint64_t)step->displacement,
	};

	(void)cpu_index;
	tcg_single_instructions(false);
	if (shortcut_use(&pipeline->hierarchy.data, access.address, access.address) ||
	    !tlb_is_mapped(&pipeline->hierarchy.tlb, access.address))
		return;
	timing_catch_up(cpu, (size_t)data);
	pipeline_wait(pipeline, pipeline_access(pipeline, &access, step->address).started);
}

void accesses_attach(void)
{
	for (uint32_t info = 0; info < COUNT_OF(sizes); info++)
		sizes[info] = (uint8_t)BIT(qemu_plugin_mem_size_shift(info));
	for (unsigned bit = 0; bit < 32; bit++)
		store_bit |= (uint32_t)qemu_plugin_mem_is_store(1U << bit) << bit;
}

void accesses_instrument(struct qemu_plugin_insn *insn, const struct block *block, size_t index)
{
	static qemu_access_fn *const functions[] = {
		[MEMORY_LOAD] = on_load,
		[MEMORY_STORE] = on_store,
		[MEMORY_UPDATE] = on_update,
		[MEMORY_COPY] = on_any_access,
		[MEMORY_LOCKED] = on_any_access,
		[MEMORY_FAST_STRING] = on_fast_string,
		[MEMORY_SLOW_STRING] = on_slow_string,
	};
	enum memory_use use = block->steps[index].memory;
	bool is_alone = block->instructions == 1 && use != MEMORY_NONE && use < MEMORY_FAST_STRING;
	qemu_access_fn *function = is_alone ? on_any_access : functions[use];

	if (use == MEMORY_PREFETCH)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, before_prefetch, QEMU_PLUGIN_CB_R_REGS,
						       (void *)index);
	if (!function)
		return;
	/* QEMU 7.2 confuses the directions if only one is asked for. */
	qemu_plugin_register_vcpu_mem_cb(insn, function, QEMU_PLUGIN_CB_NO_REGS, LOADS_AND_STORES,
					 (void *)index);
}
