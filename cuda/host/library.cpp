#include "cuda/host/library.h"

#include <fmt/core.h>
#include <seccomp.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "cuda/machine/common_memory.h"
#include "extractor/run/c_runtime.h"

namespace kgen::cuda::host {
namespace {

// None of them computes on an array of numbers.
constexpr std::string_view kOfTheCLibrary =
    " malloc calloc realloc free aligned_alloc posix_memalign memalign valloc"
    " stdin stdout stderr printf fprintf vprintf vfprintf sprintf snprintf vsprintf vsnprintf puts fputs putchar putc"
    " fputc fwrite fflush fclose perror scanf fscanf sscanf getchar getc fgetc fgets fread feof ferror"
    " strlen strnlen strcmp strncmp strcasecmp strncasecmp strcpy strncpy strcat strncat strchr strrchr strstr strdup"
    " strtok strerror wcslen atoi atol atoll atof strtol strtoll strtoul strtoull strtof strtod strtold"
    " isalnum isalpha isdigit isxdigit islower isupper isspace isprint ispunct tolower toupper"
    " abs labs llabs div ldiv lldiv ffs ffsl ffsll bsearch getenv getopt optarg optind getpid"
    " rand rand_r srand random srandom drand48 lrand48 srand48"
    " time clock clock_gettime timespec_get gettimeofday difftime"
    " pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_once"
    " __errno_location __libc_single_threaded __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc ";

// Beside those that are named as a system call is.
constexpr std::string_view kOfTheSystem =
    " syscall system popen fopen fopen64 freopen fdopen open64 opendir tmpfile remove send recv dprintf mmap64 execl"
    " execlp execv execvp posix_spawn pthread_create raise sigaction dlopen dlsym environ __environ ";

bool is_among(std::string_view names, std::string_view name) {
  return name.find(' ') == std::string_view::npos && names.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

template <typename Result, typename First, typename Second, Result (*function)(First, Second, std::size_t)>
Result by_words(First first, Second second, std::size_t bytes) {
  common::add_work(bytes / 4);
  return function(first, second, bytes);
}

void sort(void* items, std::size_t count, std::size_t bytes, int (*compare)(const void*, const void*)) {
  common::add_work(count * std::bit_width(count) * (1 + bytes / 4));
  // The C library's own would ask the system how much memory it has.
  auto* first = static_cast<char*>(items);
  const std::string before(first, count * bytes);
  std::vector<const char*> order(count);
  for (std::size_t index = 0; index < count; ++index) order[index] = &before[index * bytes];
  const auto is_less = [&](const char* left, const char* right) {
    const int sign = compare(left, right);
    return sign < 0 || (sign == 0 && left < right);
  };
  std::ranges::make_heap(order, is_less);
  std::ranges::sort_heap(order, is_less);
  for (std::size_t index = 0; index < count; ++index) std::memcpy(first + index * bytes, order[index], bytes);
}

}  // namespace

Standing standing_of(const std::string& symbol, std::string_view library) {
  if (library.empty()) return Standing::Missing;
  for (const std::string_view whole : {"/libm.so", "/libm-", "/libstdc++.so", "/libgcc_s.so"}) {
    if (library.find(whole) != std::string_view::npos) return Standing::Provided;
  }
  std::string_view name = symbol;
  if (name.starts_with("__isoc")) name.remove_prefix(std::strlen("__isoc99_"));
  if (is_among(kOfTheCLibrary, name)) return Standing::Provided;
  return is_among(kOfTheSystem, name) || seccomp_syscall_resolve_name(symbol.c_str()) != __NR_SCMP_ERROR
             ? Standing::Forbidden
             : Standing::Unsupported;
}

std::vector<run::RuntimeSymbol> counted_functions() {
  using run::runtime_symbol;
  return {runtime_symbol("memcpy", by_words<void*, void*, const void*, std::memmove>),
          runtime_symbol("memmove", by_words<void*, void*, const void*, std::memmove>),
          runtime_symbol("memset", by_words<void*, void*, int, std::memset>),
          runtime_symbol("memcmp", by_words<int, const void*, const void*, std::memcmp>),
          runtime_symbol("bcmp", by_words<int, const void*, const void*, std::memcmp>),
          runtime_symbol("memchr", by_words<const void*, const void*, int, std::memchr>),
          runtime_symbol("qsort", sort)};
}

}  // namespace kgen::cuda::host
