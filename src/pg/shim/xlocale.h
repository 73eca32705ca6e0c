// PostgreSQL builds made on glibc before 2.26, such as conda-forge's, include this header, which
// glibc has since removed.
#pragma once

#include <locale.h>
