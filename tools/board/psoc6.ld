/* The memory map of kilonet-sim: a PSoC 6, with room for large models and their test data. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 8M
  SRAM (rwx) : ORIGIN = 0x08000000, LENGTH = 1M
}
INCLUDE sections.ld
