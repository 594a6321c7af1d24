#include "reports/model/remark.h"

void add_remark(GPtrArray *remarks, struct remark remark)
{
    struct remark *copy = g_new(struct remark, 1);
    *copy = remark;
    g_ptr_array_add(remarks, copy);
}

void add_remark_once(GPtrArray *remarks, struct remark remark)
{
    FOR_EACH (const struct remark, other, remarks)
        if (other->kind == remark.kind && other->role == remark.role &&
            other->python_version == remark.python_version && other->pool == remark.pool)
            return;
    add_remark(remarks, remark);
}
