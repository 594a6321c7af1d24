#include "common/ownership.h"
#include "tests/unit.h"

#define INSTALLED "/opt/env/lib/python3.12/site-packages/"
#define HASH "cgmjxt7va2wfwpmqsm4dsqrkp5xdysae2yqwptlpiuu2jaaa7viz"

TEST(each_file_has_an_owner)
{
    static const struct own_packages own = {"my-lab, acme.models,single", "job"};
    static const struct {
        const char *path;
        enum owner owner;
    } files[] = {{"train.py", OWNER_USER},
                 {"/srv/job/__init__.py", OWNER_USER},
                 {"<stdin>", OWNER_USER},
                 {"<python-input-3>", OWNER_USER},
                 {"<dynamic-code>", OWNER_USER},
                 {"/srv/job/" HASH ".py", OWNER_USER},
                 {INSTALLED "my_lab/data.py", OWNER_USER},
                 {INSTALLED "acme/models/vit.py", OWNER_USER},
                 {"/usr/lib/python3/dist-packages/single.py", OWNER_USER},
                 {INSTALLED "job/cli.py", OWNER_STARTED},
                 {INSTALLED "joblib/parallel.py", OWNER_LIBRARY},
                 {INSTALLED "acme/tools.py", OWNER_LIBRARY},
                 {INSTALLED "other/job/cli.py", OWNER_LIBRARY},
                 {"/usr/lib/python3.12/json/decoder.py", OWNER_LIBRARY},
                 {"<string>", OWNER_LIBRARY},
                 {"__init__", OWNER_GENERATED},
                 {"<eval_with_key>.4", OWNER_GENERATED},
                 {"/scratch/cache/gm/" HASH ".py", OWNER_GENERATED},
                 {"/tmp/__autograph_generated_file1a.py", OWNER_GENERATED}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (owner_of_file(files[i].path, &own) != files[i].owner)
            fail_msg("%s has the owner %d", files[i].path, owner_of_file(files[i].path, &own));
}

TEST(a_list_of_packages_has_names_and_no_paths)
{
    assert_true(is_package_list("mylab"));
    assert_true(is_package_list("my-lab, acme.models_2"));
    assert_false(is_package_list("src/mylab"));
    assert_false(is_package_list("my*"));
    assert_false(is_package_list("."));
    assert_false(is_package_list(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_file_has_an_owner),
                                       cmocka_unit_test(a_list_of_packages_has_names_and_no_paths)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
