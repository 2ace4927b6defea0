/* A plugin for qemu 7.2, which Debian ships without its header. The guest makes system call 9999 with 0 to
 * start counting instructions, and with 1 to have their number printed. */
#include <inttypes.h>
#include <stdio.h>

enum { kMark = 9999, kAdd = 0 };

typedef uint64_t Plugin;
void qemu_plugin_register_vcpu_tb_trans_cb(Plugin plugin, void (*on_block)(Plugin, void*));
void qemu_plugin_register_vcpu_syscall_cb(Plugin plugin,
                                          void (*on_call)(Plugin, unsigned, int64_t, uint64_t));
void qemu_plugin_register_vcpu_tb_exec_inline(void* block, int operation, void* counter, uint64_t amount);
size_t qemu_plugin_tb_n_insns(const void* block);

const int qemu_plugin_version = 1;
static uint64_t executed;

static void on_block(Plugin plugin, void* block) {
  (void)plugin;
  qemu_plugin_register_vcpu_tb_exec_inline(block, kAdd, &executed, qemu_plugin_tb_n_insns(block));
}

static void on_call(Plugin plugin, unsigned cpu, int64_t number, uint64_t prints) {
  (void)plugin, (void)cpu;
  if (number != kMark) return;
  if (prints) dprintf(1, "%" PRIu64 "\n", executed);
  executed = 0;
}

int qemu_plugin_install(Plugin plugin) {
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_block);
  qemu_plugin_register_vcpu_syscall_cb(plugin, on_call);
  return 0;
}
