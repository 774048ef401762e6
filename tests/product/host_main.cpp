// Lets a test's firmware run on the host.
int firmware_main();

int main() { return firmware_main(); }
