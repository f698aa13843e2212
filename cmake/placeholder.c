/* The source of every target of the root CMakeLists.txt, which explains why. */

#ifdef SPIRVANA_PLACEHOLDER_PROGRAM
int main(void) { return 1; }
#else
/* C allows no empty file. */
typedef int spirvana_placeholder;
#endif
