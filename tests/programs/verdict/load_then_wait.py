"""No leak. After loading, the job spends its time waiting, as it would for a device.

Needs: python
Expect: clean
"""

import hashlib
import time

dataset = [hashlib.pbkdf2_hmac("sha256", b"%d" % i, b"salt", 500) * 1000 for i in range(1000)]
for _ in range(200):
    time.sleep(0.004)
