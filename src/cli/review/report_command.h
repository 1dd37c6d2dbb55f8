// cuwhy report [options] LOG...
#pragma once

int report_command(char **words);
