// Writes a kernel from its result backwards: it takes one job, and derives each quantity that the job needs by a rule
// of the same subject. So the whole kernel serves the purpose that its name and comments state.
#pragma once

#include "generators/composer/composer.h"
#include "generators/jobs/subject.h"

namespace kgen::gen {

// One that suits the policy's budget and features, and can show the `wanted` traits. Null if there is none.
const Job* choose_job(const Policy& policy, Traits wanted, RandomStream& random);

// Writes all that follows the guards. The composer's domain must be that of the job's subject.
bool write_job(Composer& composer, const Job& job, Traits wanted, const IdiomObserver* observer = nullptr);

}  // namespace kgen::gen
