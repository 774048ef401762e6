/* The half of the memory that belongs to the first core of kilonet-sim. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 4M
  SRAM (rwx) : ORIGIN = 0x08001000, LENGTH = 508K
}
shared_memory = 0x08000000;
INCLUDE sections.ld
