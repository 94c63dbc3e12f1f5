/* The commands. Each gets "bareprof NAME" as argv[0], and returns the exit status. */
#pragma once

int record_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int cover_main(int argc, char **argv);
int selftest_main(int argc, char **argv);
int list_main(int argc, char **argv);
int target_main(int argc, char **argv);
int decode_main(int argc, char **argv);
int report_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int top_main(int argc, char **argv);
