/* The half of the memory that belongs to the second Cortex-M33 of qemu-system-arm -M mps2-an521. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x10200000, LENGTH = 2M
  SRAM (rwx) : ORIGIN = 0x38100000, LENGTH = 1M
}
shared_memory = 0x38000000;
INCLUDE sections.ld
