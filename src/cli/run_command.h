// cuwhy [options] [--] PROGRAM ARGUMENTS...
#pragma once

int run_command(char **words);
