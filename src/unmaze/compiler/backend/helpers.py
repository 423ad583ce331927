"""The few functions of whole calls that are written in LLVM's own language."""

import ctypes

from ..whole_call import EXACT_WORDS, SIZE_CLASSES, Runtime, SizeClass, offset_of
from .llvm import SLOT

NO_PROBES = '"no-stack-arg-probe"'
"""Windows would probe a large frame all the way from the thread's own stack."""

CLASSES = f"[{SIZE_CLASSES} x [{ctypes.sizeof(SizeClass)} x i8]]"
ALLOCATE = f"""
define internal i64 @allocate(i64 %registers, i64 %words, i64 %is_leaf) alwaysinline nounwind {{
%is_exact = icmp ule i64 %words, {EXACT_WORDS}
%number = select i1 %is_exact, i64 %words, i64 {EXACT_WORDS + 1}
%base = inttoptr i64 %registers to ptr
%classes = getelementptr i8, ptr %base, i64 {offset_of("classes")}
%class = getelementptr {CLASSES}, ptr %classes, i64 %is_leaf, i64 %number
%end_field = getelementptr i8, ptr %class, i64 {SizeClass.end.offset}
%top = load i64, ptr %class
%end = load i64, ptr %end_field
%size = shl i64 %number, 3
%new_top = add i64 %top, %size
%fits = icmp ule i64 %new_top, %end
br i1 %fits, label %quick, label %slow, !prof !{{!"branch_weights", i32 2000, i32 1}}
quick:
store i64 %new_top, ptr %class
ret i64 %top
slow:
%runtime = sub i64 %registers, {ctypes.sizeof(Runtime)}
%refill_field = getelementptr i8, ptr %base, i64 {offset_of("refill")}
%refill = load ptr, ptr %refill_field
%block = call i64 %refill(i64 %runtime, i64 %words, i64 %is_leaf)
ret i64 %block
}}"""

POLL = f"""
define internal i64 @poll(i64 %registers, i64 %frame) noinline cold nounwind {{
%base = inttoptr i64 %registers to ptr
%newest = load ptr, ptr @{SLOT}poll
%is_replaced = icmp ne ptr %newest, @poll
%flag = zext i1 %is_replaced to i64
%flag_field = getelementptr i8, ptr %base, i64 {offset_of("is_in_replaced_code")}
store i64 %flag, ptr %flag_field
%runtime = sub i64 %registers, {ctypes.sizeof(Runtime)}
%poll_field = getelementptr i8, ptr %base, i64 {offset_of("poll")}
%poll = load ptr, ptr %poll_field
%is_served = call i64 %poll(i64 %runtime, i64 %frame)
ret i64 %is_served
}}"""

# A slot of variable size makes LLVM reach the frame through the frame pointer alone.
CALL_ON_STACK = f"""
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
define internal i64 @call_on_stack(i64 %stack, i64 %saved, i64 %function, i64 %argument)
noinline optnone nounwind "frame-pointer"="all" {NO_PROBES} {{
%size = and i64 %stack, 16
%slot = alloca i8, i64 %size
%old = call ptr @llvm.stacksave.p0()
%saved_pointer = inttoptr i64 %saved to ptr
store volatile ptr %slot, ptr %saved_pointer
store volatile ptr %old, ptr %saved_pointer
%new = inttoptr i64 %stack to ptr
%callee = inttoptr i64 %function to ptr
call void @llvm.stackrestore.p0(ptr %new)
%result = call i64 %callee(i64 %argument)
call void @llvm.stackrestore.p0(ptr %old)
ret i64 %result
}}"""

TEXTS = {"allocate": ALLOCATE, "poll": POLL, "call_on_stack": CALL_ON_STACK}
