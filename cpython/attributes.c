/* What any object may have, whatever its kind: a namespace, members and other fields. */
#include "cpython/known_types.h"
#include "cpython/members.h"
#include "cpython/visit.h"

enum { LOWEST_ADDRESS = 4096 };

/* At most one is set. */
struct attributes {
    uintptr_t dict, values;
};

static struct attributes find_managed(const struct cpython *python, uintptr_t object,
                                      const struct cpython_shape *shape)
{
    unsigned version = cpython_version(python);
    uintptr_t dict =
        cpython_word_at(python, object - (python->build->layout.longer_head ? 1 : 3) * CPYTHON_WORD);
    if (version == 312 && (dict & 1))
        return (struct attributes){.values = dict + 1};
    if (dict)
        return (struct attributes){.dict = dict};
    if (version == 311)
        return (struct attributes){.values = cpython_word_at(python, object - 4 * CPYTHON_WORD)};
    return (struct attributes){
        .values = shape->flags & CPYTHON_FLAG_INLINE_VALUES ? object + shape->basic_size : 0};
}

static struct attributes find_namespace(const struct cpython *python, uintptr_t object,
                                        const struct cpython_shape *shape)
{
    if (shape->flags & CPYTHON_FLAG_MANAGED_DICT)
        return find_managed(python, object, shape);
    if (!shape->dict_offset)
        return (struct attributes){0};
    uintptr_t offset = (uintptr_t)shape->dict_offset;
    if (shape->dict_offset < 0) {
        size_t count = shape->item_size ? cpython_size_of(python, object) : 0;
        count = (intptr_t)count < 0 ? -count : count; /* an int keeps its sign there */
        offset +=
            (shape->basic_size + count * shape->item_size + CPYTHON_WORD - 1) / CPYTHON_WORD * CPYTHON_WORD;
    }
    return (struct attributes){.dict = cpython_word_at(python, object + offset)};
}

uintptr_t cpython_namespace(const struct cpython *python, uintptr_t object, const struct cpython_type *type)
{
    uintptr_t dict = find_namespace(python, object, &type->shape).dict;
    return dict == object ? 0 : dict;
}

void cpython_visit_namespace(struct cpython_visit *visit, uintptr_t object, const struct cpython_type *type)
{
    struct attributes found = find_namespace(visit->python, object, &type->shape);
    if (found.values)
        cpython_visit_values(visit, type->shape.shared_keys, found.values);
    else if (found.dict == object) /* a dict that says `self.__dict__ = self` */
        cpython_report(visit, CPYTHON_VIA_INTERNAL, object, 0);
    else
        cpython_look_through_dict(visit, found.dict,
                                  type->kind == CPYTHON_MODULE ? CPYTHON_VIA_GLOBAL : CPYTHON_VIA_ATTRIBUTE);
}

static void visit_known_fields(struct cpython_visit *visit, struct cpython_items *words,
                               const struct cpython_known_field *field)
{
    for (; field->offset; field++) {
        if (field->is_ignored)
            continue;
        uintptr_t target =
            cpython_item_word(words, cpython_body(visit->python, field->offset) / CPYTHON_WORD);
        if (target && field->is_indirect)
            target = cpython_word_at(visit->python, target);
        cpython_report_reference(
            visit, (struct cpython_reference){field->via, target, field->name, field->name != 0});
    }
}

static void report_member(struct cpython_visit *visit, struct cpython_items *words, size_t offset,
                          uintptr_t name)
{
    uintptr_t target = cpython_item_word(words, offset / CPYTHON_WORD);
    cpython_report_reference(visit, (struct cpython_reference){CPYTHON_VIA_ATTRIBUTE, target, name, true});
}

/* The members of a struct sequence, such as os.stat_result, begin with its items, which are not reported
 * again.
 */
static size_t end_of_items(const struct cpython *python, uintptr_t object, const struct cpython_type *type)
{
    if (type->kind != CPYTHON_TUPLE || !type->shape.member_count)
        return 0;
    return cpython_body(python, cpython_object_layout(python)->tuple_items) +
           cpython_size_of(python, object) * CPYTHON_WORD;
}

static void visit_members(struct cpython_visit *visit, struct cpython_items *words,
                          const struct cpython_type *type)
{
    const struct cpython_shape *shape = &type->shape;
    size_t lowest = end_of_items(visit->python, words->address, type);
    if (shape->member_count <= CPYTHON_KEPT_MEMBERS) {
        for (size_t i = 0; i < shape->member_count; i++)
            if (shape->member_offsets[i] >= lowest)
                report_member(visit, words, shape->member_offsets[i], shape->member_names[i]);
        return;
    }
    struct cpython_member_cursor cursor =
        cpython_first_member(visit->python, type->address, shape->last_base);
    for (struct cpython_member member;
         !visit->has_ended && cpython_next_member(visit->python, &cursor, &member);)
        if (member.offset >= lowest && member.offset != (uintptr_t)shape->dict_offset)
            report_member(visit, words, member.offset, member.name);
}

static bool report_unknown(struct cpython_visit *visit, const uintptr_t *word)
{
    return word && cpython_report(visit, CPYTHON_VIA_FIELD, *word < LOWEST_ADDRESS ? 0 : *word, 0);
}

void cpython_visit_fields(struct cpython_visit *visit, uintptr_t object, const struct cpython_type *type)
{
    const struct cpython_shape *shape = &type->shape;
    struct cpython_items words;
    if (shape->extent) {
        cpython_open_items(&words, visit->python, object, shape->extent, 1, 1);
        /* Members come in any order, and this one read then serves them all. */
        cpython_load_items(&words, 0);
        if (shape->known)
            visit_known_fields(visit, &words, shape->known->fields);
        visit_members(visit, &words, type);
        for (size_t i = shape->first_unknown; i && i <= shape->last_unknown; i++)
            if (!cpython_is_explained(shape, i) && !report_unknown(visit, cpython_item(&words, i)))
                break;
    }
    if (cpython_has_unknown_items(type)) {
        cpython_open_items(&words, visit->python, object + shape->basic_size,
                           cpython_size_of(visit->python, object), 1, 1);
        for (size_t i = 0; report_unknown(visit, cpython_item(&words, i));)
            i++;
    }
}
