#include "shim/base/entry_point.h"
#include "tests/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PACKAGE_OF(...) entry_point_of((char *[]){"python", __VA_ARGS__, NULL}).package

TEST(the_package_is_found_among_pythons_options)
{
    assert_string_equal(PACKAGE_OF("-m", "job.train", "-m", "other"), "job");
    assert_string_equal(PACKAGE_OF("-u", "-X", "importtime", "-Wignore", "-Bmjob"), "job");
    assert_string_equal(PACKAGE_OF("--check-hash-based-pycs", "never", "-m", "job"), "job");
    assert_string_equal(PACKAGE_OF("/opt/env/lib/python3.12/site-packages/job/train.py"), "job");
    assert_string_equal(PACKAGE_OF("-c", "from job.cli import main; main()"), "job");
    assert_string_equal(PACKAGE_OF("-c", "from multiprocessing.spawn import main; main(fd=3)"), "");
    assert_string_equal(PACKAGE_OF("absent.py", "-m", "job"), "");
    assert_string_equal(PACKAGE_OF("-", "-m", "job"), "");
    assert_string_equal(PACKAGE_OF("-m"), "");
}

TEST(a_tool_that_runs_other_code_is_not_the_job)
{
    assert_string_equal(PACKAGE_OF("-m", "torch.distributed.run", "train.py"), "");
    assert_string_equal(PACKAGE_OF("-m", "pytest"), "");
}

/* NULL for a script that is no launcher. */
static void expect_launched(const char *package, const char *script)
{
    char path[] = "script-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, script, strlen(script)), strlen(script));
    close(fd);
    struct entry_point entry = entry_point_of((char *[]){"python", path, NULL});
    unlink(path);
    assert_ptr_equal(entry.launcher, package ? path : NULL);
    assert_string_equal(entry.package, package ? package : "");
}

TEST(installers_stubs_are_launchers)
{
    expect_launched("job", "#!/opt/env/bin/python\n# -*- coding: utf-8 -*-\nimport re\nimport sys\n"
                           "from job.cli import main\nif __name__ == '__main__':\n"
                           "    sys.argv[0] = re.sub(r'(-script\\.pyw|\\.exe)?$', '', sys.argv[0])\n"
                           "    sys.exit(main())\n");
    expect_launched("job", "#!/bin/sh\n'''exec' '/opt/my env/bin/python' \"$0\" \"$@\"\n' '''\nimport sys\n"
                           "from job import App\nif __name__ == \"__main__\":\n"
                           "    if sys.argv[0].endswith(\".exe\"):\n        sys.argv[0] = sys.argv[0][:-4]\n"
                           "    sys.exit(App.run())\n");
    expect_launched("my-job",
                    "#!/usr/bin/python3\n"
                    "# EASY-INSTALL-ENTRY-SCRIPT: 'my-job==1.0','console_scripts','train'\nx = 1\n");
    expect_launched("", "import sys\nfrom pytest import console_main\nsys.exit(console_main())\n");
}

TEST(a_script_that_only_calls_what_it_imported_is_one_too)
{
    expect_launched("job", "import os, job.cli\n\njob.cli.main()  # go\n");
    expect_launched("job", "import job.cli as cli\nif __name__ == '__main__': raise SystemExit(cli.main())");
    expect_launched("job", "\xef\xbb\xbf"
                           "from job import other, main\r\nfrom os import path\r\nmain()\r\n");
    expect_launched(NULL, "from job import main\nmain(epochs=3)\n");
    expect_launched(NULL, "from job import load, main\nload()\nmain()\n");
    expect_launched(NULL, "from job import main\nwhile True:\n    main()\n");
    expect_launched(NULL, "from job import main_loop\nmain()\n");
    expect_launched(NULL, "import job\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_package_is_found_among_pythons_options),
        cmocka_unit_test(a_tool_that_runs_other_code_is_not_the_job),
        cmocka_unit_test(installers_stubs_are_launchers),
        cmocka_unit_test(a_script_that_only_calls_what_it_imported_is_one_too)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
